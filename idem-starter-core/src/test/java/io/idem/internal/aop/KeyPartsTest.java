package io.idem.internal.aop;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Method;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.ClassUtils;

class KeyPartsTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            "'order:' + #id"                                   | order:a1
            "#web ? 'web:' + #id : 'shop'"                     | web:a1
            "!#web ? 'shop' : (#web ? 'web:' + #id : '')"      | web:a1
            "null ?: 'order:' + #id"                           | order:a1
            "('order:' + #id).toUpperCase()"                   | ORDER:A1
            "'order'.concat(':' + #id)"                        | order:a1
            "('order:' + #id).hashCode()"                      | 1234269084
            "new String('order:' + #id)"                       | order:a1
            "T(String).format('order:%s', #id)"                | order:a1
            "T(java.util.Objects).toString(#id).toUpperCase()" | A1
            "T(String).join('-', {'x'}.![#this + ':' + #id])"  | x:a1
            "T(String).join('-', {'x', #id})"                  | x-a1
            """)
    void aNullPartIsAMissingKeyWhereverItIsJoined(String expression, String key) {
        assertThat(text(expression, "a1")).isEqualTo(key);
        assertThat(text(expression, null)).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            "#id == null ? 'none' : 'order:' + #id"              | none
            "#web ? 'web' : 'shop:' + #id"                       | web
            "'order:' + (#id ?: 'none')"                         | order:none
            "#web ? 'order' + (#id ?: '') : ''"                  | order
            "'order:' + T(java.util.Objects).toString(#id, 'x')" | order:x
            """)
    void anExpressionThatDealsWithNullKeepsItsKey(String expression, String key) {
        assertThat(text(expression, null)).isEqualTo(key);
    }

    @Test
    void aBlankPartInABranchIsMissingAndTheWordNullIsNot() {
        assertThat(text("#web ? 'web:' + #id : ''", " ")).isNull();
        assertThat(text("T(String).format('web:%s', #id)", "null")).isEqualTo("web:null");
    }

    public void order(String id, boolean web) {}

    private static String text(String expression, String id) {
        Method method = ClassUtils.getMethod(KeyPartsTest.class, "order", String.class, boolean.class);
        return new ParameterExpression("key", expression, method, new StandardEvaluationContext())
                .text(new Object[] {id, true});
    }
}
