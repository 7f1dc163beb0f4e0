package io.idem.tests.finishing;

import static io.idem.tests.bank.Rig.eventually;
import static io.idem.tests.finishing.ShopRig.CARD;
import static io.idem.tests.finishing.ShopRig.deadlock;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idem.IdempotencyException.OutcomeUnknown;
import io.idem.IdempotencyRecord.State;
import io.idem.WhenInDoubt;
import io.idem.tests.bank.Rig;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.OnOneBootLine;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.server.ResponseStatusException;

/** Which open calls the finisher goes on with, and how an operator stops it. */
@OnOneBootLine
class FinisherTest {

    private static final ShopRig rig = new ShopRig(Node.on(Setup.POSTGRES)
            .with("management.endpoints.web.exposure.include", "idempotency")
            .with("management.endpoint.idempotency.access", "unrestricted"));

    private final String key = Keys.fresh();

    @AfterAll
    static void stop() {
        rig.close();
    }

    @Test
    void aServiceIsFinishedAfterAFailureOfTheDatabaseAndCounted() throws Exception {
        double before = rig.meter("idem.finisher.finished");

        rig.leaveOpen(key);

        assertFinished("place");
        assertThat(rig.shop().place(key, CARD)).isEqualTo(rig.keysSent(key).get(0));
        assertThat(rig.runs(key)).isEqualTo(2);
        assertThat(rig.meter("idem.finisher.finished")).isEqualTo(before + 1);
    }

    @Test
    void aServiceWithoutATransactionIsFinishedToo() {
        rig.scriptFirstRunToThrow(key, deadlock());

        assertThatThrownBy(() -> rig.shop().placeLeased(key, CARD)).isInstanceOf(CannotAcquireLockException.class);

        assertFinished("place-leased");
    }

    @Test
    void aStepInDoubtIsSentAgainWithItsKey() {
        rig.script(
                key,
                run -> rig.book(
                        key,
                        rig.idempotency()
                                .step("charge", String.class)
                                .whenInDoubt(WhenInDoubt.RERUN)
                                .run(stepKey -> chargeAndTimeOutIf(run == 1, stepKey))));

        assertThatThrownBy(() -> rig.shop().place(key, CARD)).hasRootCauseInstanceOf(SocketTimeoutException.class);

        rig.awaitFinished("place", key);
        assertThat(rig.keysSent(key)).hasSize(2).containsOnly(rig.keysSent(key).get(0));
        assertThat(rig.bookings(key)).isOne();
    }

    @Test
    void aStepInDoubtThatMayNotRunAgainWaitsUntilAnOperatorHasSettledIt() {
        rig.script(
                key,
                run -> rig.book(
                        key,
                        rig.idempotency()
                                .step("charge", String.class)
                                .run(stepKey -> chargeAndTimeOutIf(true, stepKey))));

        assertThatThrownBy(() -> rig.shop().place(key, CARD)).hasRootCauseInstanceOf(SocketTimeoutException.class);

        eventually(() -> assertThat(rig.runs(key)).isGreaterThan(1));
        assertThat(rig.bookings(key)).isZero();

        String step = rig.record("place", key).steps().get(0).id();
        eventually(() -> assertThat(
                        rig.records().settle(rig.records().findById(step).orElseThrow(), "by hand"))
                .isTrue());

        assertFinished("place");
    }

    @ParameterizedTest
    @ValueSource(ints = {500, 503, 408, 425, 429})
    void aHandlerIsFinishedAfterAStatusThatAsksForARetry(int status) {
        rig.scriptFirstRun(key, () -> HttpStatus.valueOf(status));

        assertThat(rig.order(key).send().status()).isEqualTo(status);

        assertFinished("order");
    }

    static Stream<Exception> failuresThatAnExceptionHandlerAnswersWith503() {
        return Stream.of(
                new QueryTimeoutException("The database is slow"),
                new UnsupportedOperationException("The tax service is down"),
                new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE));
    }

    @ParameterizedTest
    @MethodSource("failuresThatAnExceptionHandlerAnswersWith503")
    void theFinisherGoesOnWhenItsOwnRetryFailsAsTheClientsHas(Exception failure) {
        rig.script(key, run -> {
            String charge = rig.step(key, "charge");
            if (run < 3) {
                throw failure;
            }
            return rig.book(key, charge);
        });

        rig.order(key).send().is("503");

        assertFinished("order");
    }

    @Test
    void nothingIsBookedForAClientWhoWasToldNo() {
        String returned = Keys.fresh();
        String thrown = Keys.fresh();
        String mapped = Keys.fresh();
        rig.scriptFirstRun(returned, () -> HttpStatus.PAYMENT_REQUIRED);
        rig.scriptFirstRunToThrow(thrown, new SoldOut());
        rig.scriptFirstRunToThrow(mapped, new DuplicateKeyException("The seat is taken"));
        rig.scriptFirstRunToThrow(key, new IllegalArgumentException("No such item"));

        rig.order(returned).send().is("402");
        rig.order(thrown).send().is("410");
        rig.order(mapped).send().is("409");
        assertThatIllegalArgumentException().isThrownBy(() -> rig.shop().place(key, CARD));

        assertLeftAlone(returned, thrown, mapped, key);
    }

    @Test
    void aServicesOwnExceptionIsANoWhateverHasFailedBeforeIt() {
        String translated = Keys.fresh();
        rig.scriptFirstRunToThrow(translated, (Exception) new SoldOut().initCause(deadlock()));
        rig.script(key, run -> {
            rig.step(key, "charge");
            assertThatThrownBy(() -> rig.idempotency()
                            .step("points", String.class)
                            .whenInDoubt(WhenInDoubt.RERUN)
                            .run(stepKey -> chargeAndTimeOutIf(true, stepKey)))
                    .isInstanceOf(UncheckedIOException.class);
            throw new SoldOut();
        });

        assertThatThrownBy(() -> rig.shop().place(translated, CARD)).isInstanceOf(SoldOut.class);
        assertThatThrownBy(() -> rig.shop().place(key, CARD)).isInstanceOf(SoldOut.class);

        assertLeftAlone(translated, key);
    }

    @Test
    void anOperatorsResumeDoesNotOverruleTheNo() {
        rig.scriptFirstRunToThrow(key, new SoldOut());
        rig.order(key).send().is("410");

        assertThat(rig.records().hold(rig.record("order", key))).isTrue();
        assertThat(rig.records().resume(rig.record("order", key))).isTrue();

        assertLeftAlone(key);
    }

    @Test
    void aCallInsideAnotherCallOrInACallersTransactionIsLeftAlone() {
        String nested = Keys.fresh();
        String outer = Keys.fresh();

        rig.idempotency().run("outer", outer, outer, () -> rig.leaveOpen(nested));
        assertThatThrownBy(() -> rig.inTransaction(() -> {
                    rig.leaveOpen(key);
                    throw deadlock();
                }))
                .isInstanceOf(CannotAcquireLockException.class);

        assertLeftAlone(nested, key);
        assertThat(List.of(nested, key)).allMatch(rig::isListed);
    }

    @Test
    void aNoThatTheStoreHasNotTakenBecomesARequestToRetry() {
        JdbcTemplate jdbc = rig.node.bean(JdbcTemplate.class);
        jdbc.execute("""
                CREATE TABLE full_disk (idem_key TEXT);
                CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                    IF NEW.idem_key IN (SELECT idem_key FROM full_disk) THEN RAISE disk_full; END IF;
                    RETURN NEW;
                END $$;
                CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON idem_record FOR EACH ROW EXECUTE FUNCTION refuse()
                """);
        rig.script(key, run -> {
            rig.step(key, "charge");
            Pause.point(key);
            throw new SoldOut();
        });

        try (Pause charged = Pause.at(key)) {
            CompletableFuture<Reply> answer = rig.order(key).sendAsync();
            charged.awaitReached();
            jdbc.update("INSERT INTO full_disk VALUES (?)", key);
            charged.release();

            assertThat(answer.join().is("503 store-unavailable").header("Retry-After"))
                    .isNotEmpty();
        } finally {
            jdbc.update("DELETE FROM full_disk");
        }
        Rig.settled(rig.order(key)).is("410");
        assertThat(rig.sent(key)).containsExactly("charge");
    }

    @Test
    void aRetryThatIsRefusedOnItsMeritsIsGivenUpAndCounted() {
        double before = rig.meter("idem.finisher.given.up");
        rig.script(key, run -> {
            rig.step(key, "charge");
            throw run == 1 ? deadlock() : new SoldOut();
        });

        rig.placeIntoDeadlock(key);

        rig.awaitGivenUp("place", key);
        rig.awaitFinishersRound();
        assertThat(rig.runs(key)).isEqualTo(2);
        assertThat(rig.isListed(key)).isTrue();
        assertThat(rig.meter("idem.finisher.given.up")).isEqualTo(before + 1);
    }

    @Test
    void aHeldCallIsNotRunUntilItIsResumed() {
        rig.withFinisherStopped(() -> {
            rig.leaveOpen(key);
            assertThat(rig.records().hold(rig.record("place", key))).isTrue();
        });

        assertThatThrownBy(() -> rig.shop().place(key, CARD)).isInstanceOf(OutcomeUnknown.class);
        assertLeftAlone(key);
        assertThat(rig.record("place", key).state()).isEqualTo(State.HELD);
        assertThat(rig.isListed(key)).isTrue();

        assertThat(rig.records().resume(rig.record("place", key))).isTrue();
        assertFinished("place");
    }

    @Test
    void aHeldCallThatIsFreedWaitsForItsClientAndIsChargedUnderANewKey() {
        holdThroughTheEndpoint();

        change("free");

        assertLeftAlone(key);
        rig.order(key).send().is("200");
        assertThat(rig.keysSent(key)).hasSize(2).doesNotHaveDuplicates();
    }

    @Test
    void aHeldCallThatIsSettledNeverRunsAgain() {
        holdThroughTheEndpoint();

        change("settle");

        rig.order(key).send().is("409 result-not-kept");
        assertLeftAlone(key);
        assertThat(rig.isListed(key)).isFalse();
    }

    @Test
    void aHeldHandlerThatIsResumedThroughTheEndpointIsFinished() {
        holdThroughTheEndpoint();

        change("resume");

        assertFinished("order");
    }

    private void holdThroughTheEndpoint() {
        rig.scriptFirstRunToThrow(key, deadlock());
        rig.withFinisherStopped(() -> {
            rig.order(key).send().is("500");
            change("hold");
        });
        rig.order(key).send().is("409 outcome-unknown");
    }

    private void change(String action) {
        Request record = rig.node.post(
                "/actuator/idempotency/" + rig.record("order", key).id());
        String endedAt = record.method("GET").send().member("endedAt");
        record.json("{\"action\":\"%s\",\"endedAt\":\"%s\"}".formatted(action, endedAt))
                .send()
                .is("200");
    }

    private String chargeAndTimeOutIf(boolean timesOut, String stepKey) {
        rig.send(key, "charge", stepKey);
        if (timesOut) {
            throw new UncheckedIOException(new SocketTimeoutException());
        }
        return stepKey;
    }

    private void assertFinished(String operation) {
        rig.awaitFinished(operation, key);
        assertThat(rig.sent(key)).containsExactly("charge");
        assertThat(rig.bookings(key)).isOne();
        assertThat(rig.isListed(key)).isFalse();
    }

    private static void assertLeftAlone(String... keys) {
        rig.awaitFinishersRound();
        assertThat(Stream.of(keys).map(rig::runs)).containsOnly(1);
        assertThat(Stream.of(keys).map(rig::bookings)).containsOnly(0);
    }
}
