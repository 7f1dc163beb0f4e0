package io.idem.internal.codec;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.idem.codec.ResultCodec;
import java.lang.reflect.Type;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.core.ParameterizedTypeReference;

class WholeValuesTest {

    record Line(String sku, int count) {}

    @JsonInclude(JsonInclude.Include.NON_NULL)
    record Payment(@JsonProperty("payment_id") String id, String note, List<Line> lines) {}

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"payment_id":"p","note":"n","lines":[{"sku":"a","count":1}]} |
            {"lines":[],"note":null,"payment_id":"p"}                     |
            {}                                                            | is empty
            null                                                          | is empty
            {"payment_id":null,"note":null,"lines":null}                  | is empty
            {"note":"n","lines":[]}                                       | for payment_id
            {"payment_id":"p","note":"n","lines":[{"sku":"a"}]}           | for lines[0].count
            {"payment_id":"p","note":"n","lines":[{"sku":"a","count":null}]} | for lines[0].count
            {"id":"p","note":"n","lines":[]}                              | unknown field
            {"payment_id":"p","note":"n","lines":[{"sku":"a","count":12.50}]} | for lines[0].count
            {"payment_id":"p","note":"n","lines":[{"sku":"a","count":""}]} | for lines[0].count
            {"payment_id":"p","note":"n","lines":[{"sku":"a","count":"12"}]} |
            {"payment_id":"p","note":"n","lines":[]} and more             | not JSON
            [1]                                                           | Payment(String id, String note, List<Line> lines)
            p                                                             | not JSON
            """)
    void aValueIsWholeOnlyWithEveryField(String json, String objection) {
        NamedClasses classes = new NamedClasses(List.of());
        for (JsonCodec codec : List.of(new Jackson2Codec(classes), new Jackson3Codec(classes))) {
            String said = new WholeValues(codec).objectionTo(json.getBytes(StandardCharsets.UTF_8), Payment.class);
            if (objection == null) {
                assertThat(said).isNull();
            } else {
                assertThat(said).contains(objection);
            }
        }
    }

    @Test
    void anEmptyMapIsWhole() {
        WholeValues check = new WholeValues(new Jackson2Codec(new NamedClasses(List.of())));

        assertThat(check.objectionTo("{}".getBytes(StandardCharsets.UTF_8), Map.class))
                .isNull();
    }

    @Test
    void anApplicationsOwnCodecMustReadSomeValue() {
        ResultCodec own = new ResultCodec() {
            @Override
            public byte[] encode(Object value) {
                return value.toString().getBytes(StandardCharsets.UTF_8);
            }

            @Override
            public Object decode(byte[] bytes, Type type) {
                return new Line(null, Integer.parseInt(new String(bytes, StandardCharsets.UTF_8)));
            }
        };
        StoredValues values = new StoredValues(own, 100, List.of());
        Function<String, String> objectionTo =
                text -> values.objectionTo(values.encode("", new StoredValues.Written(text), null), Line.class);

        assertThat(objectionTo.apply("2")).isNull();
        assertThat(objectionTo.apply("0")).contains("is empty");
        assertThat(objectionTo.apply("two")).contains("cannot read");
    }

    @Test
    void aStepsTypeComesBackFromItsStoredText() {
        Type generic = new ParameterizedTypeReference<Map<String, List<Line[]>>>() {}.getType();

        assertThat(TypeTexts.of(generic))
                .isEqualTo(
                        "java.util.Map java.lang.String java.util.List [Lio.idem.internal.codec.WholeValuesTest$Line;");
        for (Type type : List.of(generic, Line.class, void.class, long.class)) {
            assertThat(TypeTexts.resolve(TypeTexts.of(type), null).getTypeName())
                    .isEqualTo(type.getTypeName());
        }
        assertThat(TypeTexts.of(Enum.class)).isEqualTo("java.lang.Enum java.lang.Object");
        assertThat(TypeTexts.resolve("com.example.Renamed", null)).isNull();
        assertThat(TypeTexts.resolve("java.util.List", null)).isNull();
    }
}
