package io.idem.tests.reactive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecords;
import io.idem.tests.reactive.DoomedNode.Crash;
import io.idem.tests.reactive.Till.Point;
import io.idem.tests.support.Heavy;
import io.idem.tests.support.OnOneBootLine;
import io.idem.tests.support.Setup;
import java.time.Duration;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A node dies at every point of a sale. No client retries and no operator acts, so a second node must end each sale. */
@Heavy
@OnOneBootLine
class CrashedSalesTest {

    private static final Map<Setup, Site> sites = new EnumMap<>(Setup.class);

    @BeforeAll
    static void crash() {
        for (Setup setup : List.of(Setup.POSTGRES, Setup.MARIADB, Setup.REDIS)) {
            sites.put(setup, new Site(setup).with("idem.lease", "3s").with("idem.finish.max-per-second", "500"));
        }
        DoomedNode.crashOn(sites.values().stream());
    }

    @AfterAll
    static void close() {
        sites.values().forEach(Site::close);
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB", "REDIS"})
    void eachSaleEndsBookedOrRefunded(Setup setup) {
        Site site = sites.get(setup);
        try (App survivor = site.startBare(Driver.WEBFLUX, DoomedNode.BEANS)) {
            IdempotencyRecords records = survivor.bean(IdempotencyRecords.class);
            List<String> forOperator = Crash.all().stream()
                    .filter(crash -> needsOperator(site, crash))
                    .map(crash -> crash.purchase().id())
                    .toList();

            await().atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
                assertThat(records.listInDoubt(100))
                        .extracting(IdempotencyRecord::key)
                        .containsExactlyInAnyOrderElementsOf(forOperator);
                // One query for all, since each opens a connection.
                List<String> rows = site.jdbc.queryForList("SELECT name FROM effect", String.class);
                assertThat(Crash.all()).allSatisfy(crash -> {
                    String id = crash.purchase().id();
                    assertThat(Ledger.of(site, id, Collections.frequency(rows, id)))
                            .isEqualTo(expected(site, crash));
                });
            });
        }
    }

    private static Ledger expected(Site site, Crash crash) {
        if (crash.point() == Point.BEFORE_CHARGE && site.hasTable()) {
            // The record was in the transaction, and the crash has left no trace of the call.
            return Ledger.EMPTY;
        }
        if (needsOperator(site, crash)) {
            return Ledger.PAID_ONLY;
        }
        return crash.soldOut() ? Ledger.REFUNDED : Ledger.BOOKED;
    }

    /** A leased run that went silent before it decided to undo may only have paused. It could still book, so nobody may refund. */
    private static boolean needsOperator(Site site, Crash crash) {
        return !site.hasTable() && crash.soldOut() && crash.point() == Point.ROW_WRITTEN;
    }
}
