package io.idem.tests.doubt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idem.Idempotency;
import io.idem.IdempotencyException.InFlight;
import io.idem.IdempotencyException.ResourceBusy;
import io.idem.WhenInDoubt;
import io.idem.internal.store.ChosenStores;
import io.idem.spi.Bytes;
import io.idem.tests.bank.Bank;
import io.idem.tests.bank.OnEverySetup;
import io.idem.tests.bank.Rig;
import io.idem.tests.bank.Rigs;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Setup;
import io.idem.tests.support.Threads;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.transaction.annotation.Isolation;

/** Leases here are an hour long, and the tests renew or end them by hand, while the owner's transaction is open. */
class FencingTest {

    private static final Duration LEASE = Duration.ofHours(1);

    @RegisterExtension
    static final Rigs rigs = new Rigs(node -> node.withoutWeb().with("idem.lease", "1h"));

    private final String key = Keys.fresh();
    private final String account = Keys.fresh();

    /** Where the claim stands to the transaction whose commit is checked. */
    enum Shape {
        RECORD_AROUND_THE_TRANSACTION,
        RECORD_NEWER_THAN_THE_SNAPSHOT,
        LOCK_AROUND_THE_TRANSACTION,
        LOCK_NEWER_THAN_THE_SNAPSHOT;

        boolean isLock() {
            return this == LOCK_AROUND_THE_TRANSACTION || this == LOCK_NEWER_THAN_THE_SNAPSHOT;
        }
    }

    static Stream<Arguments> cases() {
        return Stream.of(Setup.values())
                .flatMap(setup -> Stream.of(Isolation.values())
                        .filter(isolation -> isolation != Isolation.DEFAULT)
                        .flatMap(isolation ->
                                Stream.of(Shape.values()).map(shape -> Arguments.of(setup, isolation, shape))));
    }

    @ParameterizedTest
    @MethodSource("cases")
    void anOwnerThatWasReplacedCannotCommit(Setup setup, Isolation isolation, Shape shape) {
        Rig rig = rigs.on(setup);
        String successor = shape.isLock() ? Keys.fresh() : key;
        try (Pause oldPause = Pause.at(key);
                Pause newPause = Pause.at(account)) {
            var old = Threads.start(() -> own(rig, isolation, shape));
            oldPause.awaitReached();
            rig.setLease(id(rig, shape), Duration.ZERO);
            var next = Threads.start(() -> call(rig, shape, successor).run(() -> rig.debit(account)));
            newPause.awaitReached();

            oldPause.release();
            assertThatThrownBy(old::join).hasCauseInstanceOf(shape.isLock() ? ResourceBusy.class : InFlight.class);
            assertThat(rig.rows(key)).isZero();
            assertThat(rig.node()
                            .bean(ChosenStores.class)
                            .truth()
                            .find(id(rig, shape))
                            .orElseThrow()
                            .isRunning())
                    .isTrue();

            newPause.release();
            String receipt = next.join();
            assertThat(call(rig, shape, successor).run(Keys::fresh)).isEqualTo(receipt);
        }
    }

    @ParameterizedTest
    @MethodSource("cases")
    void anOwnerCommitsAfterARenewalAndAfterALapseThatNobodyUsed(Setup setup, Isolation isolation, Shape shape) {
        Rig rig = rigs.on(setup);
        try (Pause pause = Pause.at(key)) {
            var owner = Threads.start(() -> own(rig, isolation, shape));
            pause.awaitReached();
            rig.setLease(id(rig, shape), LEASE);
            rig.setLease(id(rig, shape), Duration.ZERO);
            pause.release();
            String receipt = owner.join();
            assertThat(call(rig, shape, key).run(Keys::fresh)).isEqualTo(receipt);
        }
        assertThat(rig.rows(key)).isOne();
    }

    @OnEverySetup
    void anOwnerIsRefusedAlsoWhenItsSuccessorHasComeAndGone(Setup setup) {
        Rig rig = rigs.on(setup);
        Shape shape = Shape.LOCK_AROUND_THE_TRANSACTION;
        try (Pause pause = Pause.at(key)) {
            var old = Threads.start(() -> own(rig, Isolation.REPEATABLE_READ, shape));
            pause.awaitReached();
            rig.setLease(id(rig, shape), Duration.ZERO);
            call(rig, shape, Keys.fresh()).run(Keys::fresh);
            pause.release();
            assertThatThrownBy(old::join).hasCauseInstanceOf(ResourceBusy.class);
        }
        assertThat(rig.rows(key)).isZero();
    }

    private String own(Rig rig, Isolation isolation, Shape shape) {
        Idempotency.Call<String> call = call(rig, shape, key);
        if (shape == Shape.RECORD_AROUND_THE_TRANSACTION || shape == Shape.LOCK_AROUND_THE_TRANSACTION) {
            return call.run(() -> rig.inTransaction(isolation, () -> snapshot(rig, isolation) + rig.debit(key)));
        }
        return rig.inTransaction(isolation, () -> {
            snapshot(rig, isolation);
            return call.run(() -> rig.debit(key));
        });
    }

    /** At SERIALIZABLE InnoDB has no snapshot, and a read would lock the successor out of the business table. */
    private int snapshot(Rig rig, Isolation isolation) {
        return isolation == Isolation.SERIALIZABLE
                ? rig.jdbc().queryForObject("SELECT 0", Integer.class)
                : rig.rows(key);
    }

    private Idempotency.Call<String> call(Rig rig, Shape shape, String key) {
        return shape.isLock()
                ? rig.call(key).lock(account)
                : rig.call(key).whenInDoubt(WhenInDoubt.RERUN).inDoubtFor(Bank.GatewayTimeout.class);
    }

    private Bytes id(Rig rig, Shape shape) {
        return shape.isLock() ? rig.lockId(account) : rig.recordId("lambda", key);
    }
}
