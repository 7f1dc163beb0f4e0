package io.idem.tests.console;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.key.Digest;
import io.idem.internal.rules.Note;
import io.idem.internal.store.ChosenStores;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import io.idem.tests.support.OnOneBootLine;
import io.idem.tests.support.Setup;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Pages through many open calls. With {@code -Dcalls=100000} it also prints the times that the manual gives for the list of
 * open calls.
 */
@OnOneBootLine
class PagingTest {

    private static final int CALLS = Integer.getInteger("calls", 300);

    /** So many of the calls, spread evenly, wait for an operator. All others wait for the finisher. */
    private static final int FOR_AN_OPERATOR = 3;

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB", "REDIS"})
    void eachCallIsOnOnePageAndTheOldestComeFirst(Setup setup) {
        try (Site site = Site.withSignIn(Stack.MVC, setup)) {
            copyCall(site, site.fail("original", Payments.Trouble.DEADLOCK));

            assertThat(keysOn(site, "limit=70", 5))
                    .hasSize(Math.min(CALLS + 1, 350))
                    .doesNotHaveDuplicates()
                    .startsWith("original");
            assertThat(keysOn(site, "limit=2&waitsFor=operator", Integer.MAX_VALUE))
                    .containsExactly(IntStream.rangeClosed(1, FOR_AN_OPERATOR)
                            .mapToObj(i -> "order-" + i * (CALLS / FOR_AN_OPERATOR) + ".")
                            .toArray(String[]::new));
            assertThat(keysOn(site, "search=ORDER-217.", 1)).containsExactly("order-217.");
            assertThat(keysOn(site, "operation=refund", 1)).isEmpty();

            for (String query : List.of("limit=25", "search=order-217.", "waitsFor=operator")) {
                long start = System.nanoTime();
                keysOn(site, query, query.startsWith("limit") ? 1 : Integer.MAX_VALUE);
                System.out.printf(
                        "%s, %d calls, %s: %d ms%n", setup, CALLS, query, (System.nanoTime() - start) / 1_000_000);
            }
        }
    }

    private static List<String> keysOn(Site site, String query, int pages) {
        List<String> keys = new ArrayList<>();
        String after = "";
        for (int page = 0; page < pages && after != null; page++) {
            Map<String, Object> answer = JsonPath.read(
                    site.get("?withSteps=false&" + query + "&after=" + after)
                            .is("200")
                            .text(),
                    "$");
            keys.addAll(JsonPath.<List<String>>read(answer, "$.records[*].key"));
            after = (String) answer.get("next");
        }
        return keys;
    }

    /** Writes the record and the mark of a real open call again under other ids, which is much quicker than real calls. */
    private static void copyCall(Site site, String id) {
        IdempotencyStore store = site.bean(ChosenStores.class).truth();
        KnownCall call = KnownCall.read(store, Bytes.of(HexFormat.of().parseHex(id)));
        for (int number = 1; number <= CALLS; number++) {
            Label label = new Label("tests", "pay-order", "order-" + number + ".", "buyer", "");
            Bytes copy = new Digest().add(label.key()).full();
            Duration due = number % (CALLS / FOR_AN_OPERATOR) == 0 ? null : Duration.ofHours(1);
            store.claim(claimLike(call.mark(), Note.twin(copy), label).withDueAfter(due));
            store.claim(claimLike(call.record(), copy, label));
        }
    }

    private static Claim claimLike(StoredRecord record, Bytes id, Label label) {
        return new Claim(
                        id,
                        UUID.randomUUID(),
                        record.fingerprint(),
                        record.audience(),
                        label,
                        Duration.ZERO,
                        Claim.FOREVER)
                .withNote(record.note());
    }
}
