package io.idem.tests.finishing;

import static io.idem.tests.bank.Rig.eventually;
import static io.idem.tests.finishing.ShopRig.CARD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idem.IdempotencyEvent.Undone;
import io.idem.IdempotencyException;
import io.idem.IdempotencyException.OutcomeUnknown;
import io.idem.IdempotencyRecord;
import io.idem.WhenInDoubt;
import io.idem.tests.bank.Rig;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.OnOneBootLine;
import io.idem.tests.support.Setup;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.transaction.UnexpectedRollbackException;

/** Which steps {@code undoFor} takes back, when it does so, and what follows if an undo fails. */
@OnOneBootLine
@SuppressWarnings("SameNameButDifferent") // Two deployments have a class of the same name.
class UndoTest {

    private static final ShopRig rig = new ShopRig(Node.on(Setup.POSTGRES));
    private static final String OPERATION = "without-finisher";

    private final String key = Keys.fresh();
    private final SoldOut soldOut = new SoldOut();

    @AfterAll
    static void stop() {
        rig.close();
    }

    @Test
    void aCheckedExceptionRollsBackAndTheStepsAreUndoneLastFirst() {
        double before = rig.meter("idem.undone");
        rig.script(key, run -> {
            rig.undoableStep(key, "reserve");
            rig.book(key, rig.undoableStep(key, "charge"));
            throw soldOut;
        });

        assertSoldOut();

        assertThat(rig.sent(key)).containsExactly("reserve", "charge", "undo charge", "undo reserve");
        assertThat(rig.keysSent(key)).doesNotHaveDuplicates();
        assertThat(rig.bookings(key)).isZero();
        assertThat(rig.isListed(key)).isFalse();
        assertThat(rig.meter("idem.undone")).isEqualTo(before + 1);
        assertThat(rig.events()).containsOnlyOnce(undone(OPERATION));
    }

    static final class Before {
        record Charge(String id) {}
    }

    static final class After {
        record Charge(String id, long cents) {}
    }

    @Test
    void anUndoNeverGetsAResultWhoseClassHasGainedAField() {
        List<Long> refunded = new ArrayList<>();
        rig.script(key, run -> {
            if (run == 1) {
                rig.idempotency()
                        .step("charge", Before.Charge.class)
                        .undoFor(SoldOut.class, (undoKey, made) -> {})
                        .run(Before.Charge::new);
                throw new IllegalStateException("The booking has failed");
            }
            rig.idempotency()
                    .step("charge", After.Charge.class)
                    .undoFor(SoldOut.class, (undoKey, made) -> refunded.add(made.cents()))
                    .run(stepKey -> new After.Charge(stepKey, 1990));
            throw soldOut;
        });
        assertThatIllegalStateException().isThrownBy(this::place);

        assertThatThrownBy(this::place).isInstanceOf(IdempotencyException.OutcomeUnknown.class);

        assertThat(refunded).isEmpty();
        assertThat(rig.isListed(key)).isTrue();
    }

    @Test
    void theUndoGetsTheStepsResultAlsoWhenTheExceptionIsACause() {
        List<String> refunded = new ArrayList<>();
        rig.script(key, run -> {
            rig.idempotency()
                    .step("charge", String.class)
                    .undoFor(SoldOut.class, (undoKey, made) -> refunded.add(made))
                    .run(stepKey -> "charge 7");
            throw new IllegalStateException(soldOut);
        });

        assertThatIllegalStateException().isThrownBy(this::place).withCause(soldOut);

        assertThat(refunded).containsExactly("charge 7");
    }

    @Test
    void aHandlersStepIsUndoneBeforeItsAnswerAndTheRetryChargesUnderANewKey() {
        rig.script(key, run -> bookUnless(run == 1, rig.undoableStep(key, "charge")));

        rig.order(key).send().is("410");
        assertThat(rig.sent(key)).containsExactly("charge", "undo charge");
        rig.awaitFinishersRound();
        assertThat(rig.runs(key)).isOne();

        String receipt = rig.order(key).send().is("200").text();
        assertThat(rig.keysSent(key)).hasSize(3).doesNotHaveDuplicates().endsWith(receipt);
    }

    @Test
    void anotherExceptionUndoesNothing() throws Exception {
        rig.script(key, run -> {
            String charge = rig.undoableStep(key, "charge");
            if (run == 1) {
                throw ShopRig.deadlock();
            }
            return rig.book(key, charge);
        });

        assertThatThrownBy(this::place).isInstanceOf(CannotAcquireLockException.class);

        assertThat(rig.keysSent(key)).containsExactly(place());
    }

    @Test
    void aStepWithoutAnUndoKeepsTheStepsBeforeIt() {
        rig.script(key, run -> {
            rig.undoableStep(key, "charge");
            rig.step(key, "ship");
            rig.undoableStep(key, "insure");
            throw soldOut;
        });

        assertSoldOut();

        assertThat(rig.sent(key)).containsExactly("charge", "ship", "insure", "undo insure");
        assertThat(rig.record(OPERATION, key).steps())
                .extracting(IdempotencyRecord.Step::name)
                .containsExactly("charge", "ship");
        assertThat(rig.isListed(key)).isTrue();
    }

    @Test
    void aNestedCallThatStaysDoneKeepsTheStepsBeforeIt() {
        rig.script(key, run -> {
            rig.undoableStep(key, "charge");
            new Rig(rig.node).inOwnTransaction(() -> {
                rig.idempotency().run("ship", key, key, () -> rig.book(key, "shipped"));
                return null;
            });
            throw soldOut;
        });

        assertSoldOut();

        assertThat(rig.sent(key)).containsExactly("charge");
        assertThat(rig.isListed(key)).isTrue();
    }

    @Test
    void aNestedCallThatRollsBackWithTheCallKeepsNothing() {
        rig.script(key, run -> {
            rig.undoableStep(key, "charge");
            rig.idempotency().run("ship", key, key, () -> rig.book(key, "shipped"));
            throw soldOut;
        });

        assertSoldOut();

        assertThat(rig.sent(key)).containsExactly("charge", "undo charge");
        assertThat(rig.bookings(key)).isZero();
    }

    @Test
    void inACallersTransactionTheUndoWaitsForItsEnd() {
        rig.script(key, run -> bookUnless(true, rig.book(key, rig.undoableStep(key, "charge"))));

        assertThatThrownBy(() -> rig.inTransaction(() -> {
                    assertSoldOut();
                    assertThat(rig.sent(key)).containsExactly("charge");
                }))
                .isInstanceOf(UnexpectedRollbackException.class);

        assertThat(rig.sent(key)).containsExactly("charge", "undo charge");
        assertThat(rig.bookings(key)).isZero();
        assertThat(rig.isListed(key)).isFalse();
    }

    @Test
    void aFailedUndoCannotBeResumedAndTheRetryCompletesItBeforeItRunsAnew() throws Exception {
        rig.script(key, run -> bookUnless(run == 1, chargeWhoseUndoFailsIf(run == 1)));
        assertSoldOut();
        assertThat(rig.isListed(key)).isTrue();

        assertThat(rig.records().resume(rig.record(OPERATION, key))).isFalse();

        String receipt = place();
        List<String> keys = rig.keysSent(key);
        assertThat(rig.sent(key)).containsExactly("charge", "refund", "refund", "charge");
        assertThat(keys.get(2)).isEqualTo(keys.get(1));
        assertThat(receipt).isEqualTo(keys.get(3)).isNotEqualTo(keys.get(0));
        assertThat(rig.bookings(key)).isOne();
    }

    @Test
    void theFinisherCompletesAFailedUndoAndThenStops() {
        rig.script(key, run -> bookUnless(run == 1, chargeWhoseUndoFailsIf(run == 1)));

        rig.order(key).send().is("410");

        eventually(() -> assertThat(rig.events()).contains(undone("order")));
        rig.awaitFinishersRound();
        assertThat(rig.sent(key)).containsExactly("charge", "refund", "refund");
        assertThat(rig.runs(key)).isEqualTo(2);
        assertThat(rig.bookings(key)).isZero();
        assertThat(rig.isListed(key)).isFalse();
    }

    @Test
    void aRunThatMissesTheStepToUndoBooksNothingAndLeavesTheCallToAnOperator() {
        rig.script(key, run -> run == 1 ? bookUnless(true, chargeWhoseUndoFailsIf(true)) : rig.book(key, "for free"));
        assertSoldOut();

        assertThatThrownBy(this::place).isInstanceOf(OutcomeUnknown.class);
        assertThatThrownBy(this::place).isInstanceOf(OutcomeUnknown.class);

        assertThat(rig.runs(key)).isEqualTo(2);
        assertThat(rig.bookings(key)).isZero();
        assertThat(rig.isListed(key)).isTrue();
    }

    @Test
    void aStepInsideAnotherStepCannotHaveAnUndo() {
        rig.script(
                key, run -> rig.idempotency().step("pay", String.class).run(outer -> rig.undoableStep(key, "charge")));

        assertThatThrownBy(this::place).hasMessageContaining("Put undoFor on the outer step");

        assertThat(rig.sent(key)).isEmpty();
    }

    private String chargeWhoseUndoFailsIf(boolean fails) {
        return rig.idempotency()
                .step("charge", String.class)
                .whenInDoubt(WhenInDoubt.RERUN)
                .undoFor(SoldOut.class, (undoKey, made) -> {
                    rig.send(key, "refund", undoKey);
                    if (fails) {
                        throw new SocketTimeoutException();
                    }
                })
                .run(stepKey -> rig.send(key, "charge", stepKey));
    }

    private String bookUnless(boolean isSoldOut, String charge) throws SoldOut {
        if (isSoldOut) {
            throw soldOut;
        }
        return rig.book(key, charge);
    }

    /** The record is gone by then, so its id must be computed. */
    private Undone undone(String operation) {
        return new Undone(operation, new Rig(rig.node).recordId(operation, key).hex());
    }

    private String place() throws Exception {
        return rig.shop().placeWithoutFinisher(key, CARD);
    }

    private void assertSoldOut() {
        assertThatThrownBy(this::place).isSameAs(soldOut);
    }
}
