package io.idem.internal.engine;

import io.idem.internal.hold.FreedKeys;
import io.idem.internal.hold.Hold;
import io.idem.internal.hold.Settlement;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.rules.Arrival;
import io.idem.internal.rules.Verdict;
import io.idem.spi.ClaimResult;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import io.idem.spi.TransactionalStore;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Claims a call's record, and takes over what an earlier run has left wherever the rules allow it. */
record Claiming(CallRun run) {

    Admission.Result with(Hold hold) {
        KnownCall seen = run.seenByFinisher;
        if (seen != null && !hold.isInTransaction()) {
            return takeOverForFinisher(hold, seen);
        }
        ClaimResult result = hold.claim(run.journal().markId());
        Verdict verdict = run.arrival.verdictOn(result);
        if (result instanceof ClaimResult.Won won) {
            return afterWinning(hold, won, verdict);
        }
        if (!(result instanceof ClaimResult.Found found)) {
            return refused(verdict, null);
        }
        if (verdict != Verdict.TAKE_OVER) {
            return new Admission.Result.Refused(new Obstacle(verdict, found.record(), null));
        }
        verdict = takeOver(hold, found.record(), readMark());
        return verdict == Verdict.RUN ? claimed(hold, found.record().readAt()) : refused(verdict, null);
    }

    /** A leased claim commits at once, and the finisher must never claim a free key. So it first takes over what it has read. */
    private Admission.Result takeOverForFinisher(Hold hold, KnownCall seen) {
        StoredRecord record = seen.record();
        Verdict verdict = record == null ? Verdict.TAKE_OVER : run.arrival.verdictOn(record);
        if (verdict == Verdict.TAKE_OVER) {
            verdict = takeOver(hold, record, readMark());
        }
        if (verdict == Verdict.RUN && record == null && !claimsBesideMark(hold)) {
            verdict = Verdict.WAIT;
        }
        return verdict == Verdict.RUN ? claimed(hold, seen.shown().readAt()) : refused(verdict, null);
    }

    private boolean claimsBesideMark(Hold hold) {
        ClaimResult result = hold.claim(run.journal().markId());
        return result instanceof ClaimResult.Found found
                ? FreedKeys.isPlaceholder(found.record())
                        && hold.takeOver(found.record().owner())
                : result instanceof ClaimResult.Won;
    }

    private @Nullable StoredRecord readMark() {
        return run.journal().store().find(run.journal().markId()).orElse(null);
    }

    /** There was no record. An earlier run's mark may still speak for one that a rollback has erased. */
    private Admission.Result afterWinning(Hold hold, ClaimResult.Won won, Verdict onMark) {
        Verdict verdict;
        try {
            verdict = onMark == Verdict.TAKE_OVER ? takeOver(hold, null, won.mark()) : onMark;
        } catch (StoreException e) {
            // If the claim stayed, its lease would be renewed for ever.
            hold.giveBack();
            throw e;
        }
        if (onMark == Verdict.RUN && run.seenByFinisher != null) {
            verdict = Verdict.WAIT;
        }
        if (verdict == Verdict.RUN) {
            return claimed(hold, won.at());
        }
        hold.giveBack();
        return refused(verdict, won.mark());
    }

    /** An earlier run has left a record, a mark or both. The mark may know more, if that run took the record over. */
    private Verdict takeOver(Hold hold, @Nullable StoredRecord record, @Nullable StoredRecord mark) {
        Verdict onMark = mark == null ? Verdict.TAKE_OVER : run.arrival.verdictOn(mark);
        if (onMark != Verdict.TAKE_OVER) {
            return onMark;
        }
        if (!isWhatFinisherHasRead(record, mark)) {
            return Verdict.WAIT;
        }
        List<StoredRecord> earlier =
                Stream.of(record, mark).filter(Objects::nonNull).toList();
        // First, because the take-over must carry on what they say of steps and salts.
        run.continueFrom(earlier);
        if ((mark != null && !run.journal().takeOverMark(mark)) || (record != null && !hold.takeOver(record.owner()))) {
            return Verdict.WAIT;
        }
        if (record != null && mark == null && !keepsUnlessMarkedSince(hold, record)) {
            return Verdict.WAIT;
        }
        earlier.forEach(each -> run.earlier.replaced(each, run.arrival.window()));
        if (run.earlier.leftDoubt() && !hold.isInTransaction()) {
            run.journal().noteRival();
        }
        return Verdict.RUN;
    }

    /**
     * Between the look for a mark and this run's take-over, a transactional try may have taken the same record over, had an
     * effect, and rolled back. A transactional run meets that try's mark when it writes its own. A leased run writes no
     * mark for its effects, so it looks again. If it finds a mark, it leaves the record open with its old note.
     */
    private boolean keepsUnlessMarkedSince(Hold hold, StoredRecord takenOver) {
        if (hold.isInTransaction() || !(run.store instanceof TransactionalStore)) {
            return true;
        }
        boolean keeps = false;
        try {
            keeps = readMark() == null;
            return keeps;
        } finally {
            if (!keeps) {
                hold.settle(Settlement.restoring(takenOver));
            }
        }
    }

    /** Under another owner, the call may be another request, or one whose client has been told no. */
    private boolean isWhatFinisherHasRead(@Nullable StoredRecord record, @Nullable StoredRecord mark) {
        KnownCall seen = run.seenByFinisher;
        StoredRecord own = record == null || FreedKeys.isPlaceholder(record) ? null : record;
        return seen == null || seen.hasOwnersOf(new KnownCall(seen.id(), own, mark));
    }

    private Admission.Result claimed(Hold hold, Instant at) {
        run.claimed(hold, at);
        return new Admission.Result.Claimed(hold);
    }

    /** For a verdict that does not come from the call's record. */
    private Admission.Result refused(Verdict verdict, @Nullable StoredRecord mark) {
        Obstacle obstacle = new Obstacle(verdict, null, mark);
        if (verdict == Verdict.REPLAY) {
            // The mark is done, so another run has finished since the claim read the record.
            obstacle = run.journal()
                    .store()
                    .find(run.claim.id())
                    .filter(StoredRecord::isDone)
                    .map(this::obstacleOf)
                    .orElse(obstacle);
        }
        return new Admission.Result.Refused(obstacle);
    }

    /** Reads the record without claiming it. Null if there is none, or if this call could take it over. */
    @Nullable
    Obstacle answerOfRecord() {
        return run.store
                .find(run.claim.id())
                .filter(record -> run.arrival.verdictOn(record) != Verdict.TAKE_OVER)
                .map(this::obstacleOf)
                .orElse(null);
    }

    /** For a record that is only looked at, and so cannot be taken over. */
    Obstacle obstacleOf(StoredRecord record) {
        return new Obstacle(Arrival.looking(run.claim, run.arrival.window()).verdictOn(record), record, null);
    }
}
