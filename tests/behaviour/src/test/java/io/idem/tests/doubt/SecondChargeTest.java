package io.idem.tests.doubt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idem.Idempotency;
import io.idem.IdempotencyException.ResourceBusy;
import io.idem.IdempotencyRecord;
import io.idem.WhenInDoubt;
import io.idem.internal.store.ChosenStores;
import io.idem.spi.Bytes;
import io.idem.spi.IdempotencyStore;
import io.idem.tests.bank.Rig;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Ways in which a key could be freed although its charge has gone out. */
class SecondChargeTest {

    private final String key = Keys.fresh();

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "REDIS"})
    void aChargeWhoseBookingIdemHasStoppedIsRecoveredAndNotRepeated(Setup setup) {
        try (Rig rig = Rig.start(Node.on(setup).withoutWeb())) {
            IdempotencyStore store = rig.node().bean(ChosenStores.class).truth();
            Idempotency.Call<String> charge =
                    rig.call(key).lock(key).recover(() -> Optional.of("found at the gateway"));

            assertThatThrownBy(() -> charge.run(() -> {
                        Bytes lock = rig.lockId(key);
                        store.release(lock, store.find(lock).orElseThrow().owner());
                        return rig.inTransaction(rig.debiting(key));
                    }))
                    .isInstanceOf(ResourceBusy.class);

            assertThat(charge.run(() -> "charged again")).isEqualTo("found at the gateway");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "REDIS"})
    void anOperatorCannotFreeADoubtThatIsNewerThanTheOneInvestigated(Setup setup) {
        try (Rig rig = Rig.start(Node.on(setup).withoutWeb())) {
            Runnable timeOut = () -> assertThatThrownBy(() -> rig.call(key)
                            .inDoubtFor(IllegalStateException.class)
                            .whenInDoubt(WhenInDoubt.RERUN)
                            .run(() -> {
                                throw new IllegalStateException("No answer");
                            }))
                    .hasMessage("No answer");
            timeOut.run();
            IdempotencyRecord investigated = rig.records().listInDoubt(1).get(0);
            Rig.eventually(() -> {
                timeOut.run();
                assertThat(rig.records().listInDoubt(1).get(0).endedAt()).isAfter(investigated.endedAt());
            });

            assertThat(rig.records().free(investigated)).isFalse();
            assertThat(rig.records().free(rig.records().listInDoubt(1).get(0))).isTrue();
        }
    }
}
