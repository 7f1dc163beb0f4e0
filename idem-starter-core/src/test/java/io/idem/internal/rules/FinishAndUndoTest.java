package io.idem.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.IdempotencyException;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.dao.DataIntegrityViolationException;

/** When the finisher goes on, and which steps are undone. */
class FinishAndUndoTest {

    private static final Duration MINUTE = Duration.ofMinutes(1);

    @SuppressWarnings("serial")
    private static final class Own extends RuntimeException {
        Own(Throwable cause) {
            super(cause);
        }
    }

    private static final Map<String, Throwable> FAILURES = Map.of(
            "sold out",
            new Own(null),
            "deadlock",
            new CannotAcquireLockException("deadlock"),
            "constraint",
            new DataIntegrityViolationException("check"),
            "wrapped deadlock",
            new IllegalStateException(new SQLException("deadlock", "40001")),
            "translated deadlock",
            new Own(new CannotAcquireLockException("deadlock")),
            "unattended",
            new Unattended(),
            "translated constraint",
            new Own(new DataIntegrityViolationException("check")),
            "in-flight",
            new IdempotencyException.InFlight(),
            "outcome-unknown",
            new IdempotencyException.OutcomeUnknown(),
            "key-reused",
            new IdempotencyException.KeyReused());

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # The method throws   | a step in doubt | status | is an answer | the finisher goes on
            sold out              | false | 0   | false | false
            sold out              | true  | 0   | false | true
            deadlock              | false | 0   | false | true
            constraint            | false | 0   | false | true
            wrapped deadlock      | false | 0   | false | true
            translated deadlock   | false | 0   | false | false
            unattended            | false | 0   | false | true
            translated constraint | false | 0   | false | false
            in-flight             | false | 409 | false | true
            outcome-unknown       | true  | 409 | false | true
            key-reused            | false | 422 | false | false
            sold out              | false | 500 | false | true
            sold out              | false | 408 | false | true
            sold out              | false | 425 | false | true
            sold out              | false | 429 | false | true
            sold out              | false | 409 | true  | false
            sold out              | false | 200 | false | false
            deadlock              | false | 200 | false | true
            deadlock              | false | 200 | true  | false
            deadlock              | false | 409 | true  | false
            sold out              | true  | 402 | true  | false
            nothing               | false | 503 | false | true
            nothing               | true  | 200 | true  | false
            """)
    void theFinisherNeverOverrulesANo(
            String thrown, boolean stepInDoubt, int status, boolean isAnswer, boolean goesOn) {
        Setback.Cause cause = Setback.Cause.of(FAILURES.get(thrown), true, stepInDoubt);

        assertThat(new Setback(cause, status, isAnswer).letsFinisherGoOn()).isEqualTo(goesOn);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # The standing | may book | undoing | due   | hours open | the finisher
            UNFINISHED     | true     | false   | true  | 23 | RETRY
            IN_DOUBT       | true     | false   | true  | 0  | RETRY
            UNFINISHED     | true     | false   | true  | 24 | GIVE_UP
            UNFINISHED     | true     | false   | false | 0  | LEAVE
            UNFINISHED     | false    | false   | true  | 0  | LEAVE
            UNFINISHED     | false    | true    | true  | 0  | RETRY
            HELD           | true     | false   | true  | 0  | LEAVE
            HELD           | false    | true    | true  | 0  | LEAVE
            NEEDS_OPERATOR | true     | false   | true  | 0  | LEAVE
            """)
    void theFinisherMeetsAnOpenCall(
            Standing standing, boolean mayBook, boolean undoing, boolean due, int hours, FinishRule.Move move) {
        UndoState undo =
                new UndoState(true, false, undoing ? List.of(new UndoState.Pending("a", "k", "E")) : List.of());
        Note note = new Note(
                Note.Kind.MARK,
                standing,
                List.of(),
                Progress.of(List.of("a")).with(undo),
                false,
                null,
                plan(MINUTE).withMayBook(mayBook),
                History.NONE);

        StoredRecord open = open(due ? MINUTE : null, note).readAt(Instant.EPOCH.plus(Duration.ofHours(hours)));

        assertThat(new FinishRule(Duration.ofDays(1)).moveOn(open)).isEqualTo(move);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # The record   | the undo | the setback | a client waits | the finisher | an answer may go unstored
                           | NONE     |          | true  | GOES_ON           | true
            UNFINISHED     | NONE     | DATABASE | true  | GOES_ON           | true
            UNFINISHED     | NONE     | OTHER    | true  | CLIENT_IS_TOLD_NO | false
                           | NONE     | OTHER    | true  | CLIENT_IS_TOLD_NO | false
            UNFINISHED     | NONE     | OTHER    | false | STOPS             | true
            UNFINISHED     | PUT_OFF  | OTHER    | true  | GOES_ON_TO_UNDO   | false
            UNFINISHED     | PENDING  | OTHER    | true  | GOES_ON           | true
                           | COMPLETE | DATABASE | true  | STOPS             | true
            NEEDS_OPERATOR | PENDING  | DATABASE | false | STOPS             | true
            """)
    void aRunEnds(
            Standing standing,
            FinishersNext.Undo undo,
            Setback.Cause cause,
            boolean hasClient,
            FinishersNext next,
            boolean mayGo) {
        Setback setback = cause == null ? null : new Setback(cause, 0, false);

        assertThat(FinishersNext.after(standing, undo, setback, hasClient)).isEqualTo(next);
        assertThat(next.letsAnswerGo(false)).isEqualTo(mayGo);
    }

    @ParameterizedTest
    @CsvSource({"PT1M, PT1M, PT2M", "PT1M, PT16M, PT32M", "PT1M, PT32M, PT1H", "PT1M, PT1H, PT1H", "PT2H, PT2H, PT2H"})
    void pausesDoubleUpToAnHour(Duration finishAfter, Duration last, Duration next) {
        assertThat(FinishRule.nextPause(open(last, Note.NONE), plan(finishAfter)))
                .isEqualTo(next);
    }

    @ParameterizedTest
    @CsvSource({"u, 1", "u u, 2", "u P, 0", "u P u, 1", "P u u, 2"})
    void aPointOfNoReturnKeepsTheStepsBeforeIt(String milestones, int undone) {
        List<UndoRule.Milestone> inOrder = Stream.of(milestones.split(" "))
                .map(each ->
                        each.equals("u") ? UndoRule.Milestone.UNDOABLE_STEP : UndoRule.Milestone.POINT_OF_NO_RETURN)
                .toList();

        assertThat(UndoRule.stepsToUndo(inOrder)).isEqualTo(undone);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # The transaction       | idem has seen   | also         | steps may be undone
            ROLLED_BACK             | WRITE_UNDONE    | -            | true
            NONE                    | REQUEST_REFUSED | -            | true
            ROLLED_BACK             | WRITE_STANDS    | -            | false
            ROLLED_BACK             | REQUEST_STANDS  | -            | false
            NONE                    | NO_ANSWER       | -            | false
            NONE                    | UNFOLLOWED      | -            | false
            COMMIT_LOST             | WRITE_UNDONE    | -            | false
            COMMIT_LOST_WITH_RECORD | WRITE_UNDONE    | -            | false
            ROLLED_BACK             | WRITE_UNDONE    | earlierDoubt | false
            ROLLED_BACK             | WRITE_UNDONE    | rival        | false
            ROLLED_BACK             | WRITE_UNDONE    | stepKey      | false
            """)
    void nothingIsUndoneWhileMoreThanStepsMayStand(
            TransactionEnd transaction, Observation seen, String also, boolean allowed) {
        CallEnd end = new CallEnd(
                new Declared(false, false, false),
                also.equals("earlierDoubt"),
                new MethodEnd.Threw(Ending.FAILURE, false),
                transaction,
                Set.of(seen),
                StepsLeft.UNDO_DUE);
        Progress progress = also.equals("stepKey") ? Progress.ofFirstTry(Instant.EPOCH) : Progress.NONE;

        assertThat(UndoRule.allows(end, progress.with(UndoState.NONE.withRival(also.equals("rival")))))
                .isEqualTo(allowed);
    }

    private static FinishPlan plan(Duration finishAfter) {
        return new FinishPlan(Bytes.EMPTY, finishAfter, Duration.ofDays(7), null, true);
    }

    private static StoredRecord open(Duration dueAfter, Note note) {
        Claim claim = new Claim(
                Bytes.EMPTY,
                UUID.randomUUID(),
                Bytes.EMPTY,
                Bytes.EMPTY,
                Label.internal("", ""),
                Duration.ZERO,
                Claim.FOREVER);
        return StoredRecord.running(
                claim.withNote(note.toBytes()).withDueAfter(dueAfter), Instant.EPOCH, Instant.EPOCH);
    }
}
