package io.idem.internal.operator;

import io.idem.internal.hold.FreedKeys;
import io.idem.internal.hold.Lifetimes;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.journal.Salts;
import io.idem.internal.journal.StepResult;
import io.idem.internal.rules.FinishPlan;
import io.idem.internal.rules.FinishRule;
import io.idem.internal.rules.History;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.Progress;
import io.idem.internal.rules.Standing;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.StoredRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The writes behind an operator's changes. Each returns false if a run has come back to the call meanwhile.
 *
 * @param retention the least time for which a changed record stays
 * @param change what goes into the call's history; null for idem's own writes
 */
public record Repairs(Duration lease, Duration retention, History.@Nullable Entry change) {

    public Repairs(Duration lease, Duration retention) {
        this(lease, retention, null);
    }

    Repairs notingInHistory(History.Entry entry) {
        return new Repairs(lease, retention, entry);
    }

    /** The operator's claims on a call's record and its mark. */
    private record Seized(Claim record, @Nullable Claim mark) {}

    boolean free(IdempotencyStore store, KnownCall call) {
        boolean hasUsedKeys =
                call.isStep() || !call.stepNames().isEmpty() || !call.stepKeys().isEmpty();
        // If this stops halfway, a retry would go on with a refunded charge, or send one step under two keys.
        Seized seized = seize(store, call, note -> hasUsedKeys ? note.with(Standing.NEEDS_OPERATOR) : note);
        if (seized == null) {
            return false;
        }
        if (hasUsedKeys) {
            // First, so that no retry can find a step free while it still has its old key.
            new Salts(store).renew(call.id(), call.label().namespace());
        }
        call.steps(store).delete(call.stepNames());
        Claim own = seized.record();
        boolean salted = hasUsedKeys || call.isSalted();
        boolean freed = salted ? FreedKeys.free(store, own) : store.release(own.id(), own.owner());
        release(store, seized.mark());
        return freed;
    }

    boolean hold(IdempotencyStore store, KnownCall call) {
        UnaryOperator<Note> held = note -> note.with(Standing.HELD);
        Seized seized = seize(store, call, held);
        return seized != null
                && keepWithoutLease(store, seized.record())
                && (seized.mark() == null || keepWithoutLease(store, seized.mark()));
    }

    /** A hold must not end because its record expires. */
    private static boolean keepWithoutLease(IdempotencyStore store, Claim seized) {
        return store.renew(seized.lapsed().withRetention(Claim.FOREVER).withDueAfter(null));
    }

    boolean resume(IdempotencyStore store, KnownCall call) {
        Seized seized = seize(store, call, note -> note);
        if (seized == null) {
            return false;
        }
        Progress progress = resumed(store, call, seized.record());
        Note note = new Note(Note.Kind.RECORD, Standing.UNFINISHED, List.of(), progress, call.isSalted())
                .withRandomKey(Note.of(call.record()).randomKey());
        FinishPlan plan = Note.of(call.planned()).plan();
        Note planned = note.withPlan(
                        plan == null ? null : plan.takenUpAt(call.shown().readAt()))
                .with(noteOf(call, call.planned()).history());
        return seized.mark() == null
                ? leaveOpen(store, seized.record(), planned)
                : leaveOpen(store, seized.record(), note)
                        && leaveOpen(store, seized.mark(), planned.as(Note.Kind.MARK));
    }

    /** Makes the call due now, and starts the time until the finisher gives up again. */
    boolean finish(IdempotencyStore store, KnownCall call) {
        Instant now = call.shown().readAt();
        Seized seized = seize(
                store,
                call,
                note -> note.plan() == null ? note : note.withPlan(note.plan().takenUpAt(now)));
        if (seized == null) {
            return false;
        }
        Claim mark = seized.mark();
        return mark == null
                ? store.renew(seized.record().lapsed().withDueAfter(Duration.ZERO))
                : store.renew(withoutDueTime(call, seized.record()))
                        && store.renew(mark.lapsed().withDueAfter(Duration.ZERO));
    }

    private static Claim withoutDueTime(KnownCall call, Claim record) {
        Claim lapsed = record.lapsed().withDueAfter(null);
        return call.hasProgress() ? lapsed.withRetention(Claim.FOREVER) : lapsed;
    }

    private static Progress resumed(IdempotencyStore store, KnownCall call, Claim record) {
        List<String> steps =
                List.copyOf(call.steps(store).readAndKeep(call.stepNames()).keySet());
        Map<String, Instant> keys = new LinkedHashMap<>();
        call.stepKeys().forEach(name -> keys.put(name, call.shown().readAt()));
        if (steps.isEmpty() && keys.isEmpty()) {
            return Progress.NONE;
        }
        Duration retention = call.notes()
                .map(note -> note.progress().retention())
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(record.retention());
        Map<String, String> outerSteps = new LinkedHashMap<>();
        call.notes().forEach(note -> outerSteps.putAll(note.progress().outerSteps()));
        List<String> waived =
                Stream.concat(steps.stream(), keys.keySet().stream()).toList();
        return new Progress(
                steps,
                keys,
                outerSteps,
                List.of(),
                waived,
                retention,
                call.undo().withRival(false));
    }

    private static boolean leaveOpen(IdempotencyStore store, Claim claim, Note note) {
        Claim terms = note.progress().isEmpty() ? claim : claim.withRetention(Claim.FOREVER);
        FinishPlan plan = note.plan();
        Duration dueAfter = plan != null && FinishRule.hasWork(note) ? plan.after() : null;
        return store.renew(terms.lapsed().withNote(note.toBytes()).withDueAfter(dueAfter));
    }

    /** Returns whether the record had a plan for the finisher, which holds the call's arguments. */
    boolean eraseArguments(IdempotencyStore store, StoredRecord record) {
        Note note = Note.of(record);
        return !record.isDone()
                && note.plan() != null
                && store.renew(claimOn(record, record.owner())
                        .lapsed()
                        .withDueAfter(null)
                        .withNote(note.withPlan(null).toBytes()));
    }

    /**
     * Says when the finisher is next to look at an open record, or with null that it never is. The record keeps its owner
     * and its note, so a run that has only paused can still end its call. Returns false if the record has been taken over.
     */
    public boolean reschedule(
            IdempotencyStore store, KnownCall call, StoredRecord record, @Nullable Duration dueAfter) {
        Claim claim = claimOn(record, record.owner()).lapsed().withDueAfter(dueAfter);
        return store.renew(call.hasProgress() ? claim.withRetention(Claim.FOREVER) : claim);
    }

    boolean settle(IdempotencyStore store, KnownCall call, @Nullable Bytes result) {
        Seized seized = seize(store, call, note -> note);
        if (seized == null) {
            return false;
        }
        // Its call is done, so nothing needs the step any longer.
        Claim record = call.isLeftOver() ? seized.record().withRetention(retention) : seized.record();
        StoredRecord before = call.record();
        Bytes kept = result == null && before != null && before.isDone()
                ? before.result()
                : new StepResult(
                                call.isStep() && before != null
                                        ? StepResult.of(before).randomKey()
                                        : null,
                                null,
                                result)
                        .toBytes();
        boolean completed = store.complete(record, kept);
        if (completed && seized.mark() != null) {
            closeMark(store, call, seized.mark());
        }
        return completed;
    }

    /** For a call that is done, and whose mark a crash has left behind. */
    public void closeMark(IdempotencyStore store, KnownCall call) {
        StoredRecord mark = Objects.requireNonNull(call.mark());
        closeMark(store, call, claimOn(mark, mark.owner()));
    }

    private void closeMark(IdempotencyStore store, KnownCall call, Claim mark) {
        Note note = noteOf(call, Objects.requireNonNull(call.mark()));
        if (note.progress().isEmpty()) {
            release(store, mark);
        } else {
            call.steps(store).expireWithCall(mark, note, Set.of());
        }
    }

    private static void release(IdempotencyStore store, @Nullable Claim claim) {
        if (claim != null) {
            store.release(claim.id(), claim.owner());
        }
    }

    /**
     * Taking what is not done over fences its owner, and fails if that owner, or a retry, has come back.
     *
     * @param meanwhile makes the notes that stay if the change fails halfway
     */
    private @Nullable Seized seize(IdempotencyStore store, KnownCall call, UnaryOperator<Note> meanwhile) {
        Claim mark = call.mark() == null ? null : seize(store, call.mark(), meanwhile.apply(noteOf(call, call.mark())));
        if (call.mark() != null && mark == null) {
            return null;
        }
        Claim record = call.record() != null
                ? seize(store, call.record(), meanwhile.apply(noteOf(call, call.record())))
                : claimBesideMark(store, call, meanwhile.apply(Note.of(call.mark())));
        if (record == null && mark != null) {
            store.renew(mark.lapsed().withNote(Note.of(call.mark()).toBytes()));
        }
        return record == null ? null : new Seized(record, mark);
    }

    private @Nullable Claim seize(IdempotencyStore store, StoredRecord record, Note meanwhile) {
        if (record.isDone()) {
            return claimOn(record, record.owner());
        }
        Claim claim = claimOn(record, UUID.randomUUID()).withNote(meanwhile.toBytes());
        return store.takeOver(claim, record.owner()) ? claim : null;
    }

    /** The note of one of the call's two records, with the operator's change if that record keeps the call's history. */
    private Note noteOf(KnownCall call, StoredRecord record) {
        Note note = Note.of(record);
        return change == null || !record.id().equals(call.planned().id())
                ? note
                : note.with(call.history().plus(change));
    }

    /** A rollback has erased the record, or has brought back the placeholder of an earlier free. */
    private @Nullable Claim claimBesideMark(IdempotencyStore store, KnownCall call, Note marks) {
        Claim fresh = claimOn(call.shown(), UUID.randomUUID())
                .under(call.id())
                .withNote(marks.as(Note.Kind.RECORD).toBytes());
        ClaimResult result = store.claim(fresh);
        boolean won = result instanceof ClaimResult.Found found
                ? FreedKeys.isPlaceholder(found.record())
                        && store.takeOver(fresh, found.record().owner())
                : result instanceof ClaimResult.Won;
        return won ? fresh : null;
    }

    private Claim claimOn(StoredRecord record, UUID owner) {
        return Claim.like(record, owner, lease, keptFor(record)).withDueAfter(Lifetimes.dueAfter(record));
    }

    private Duration keptFor(StoredRecord record) {
        Note note = Note.of(record);
        if (note.plan() != null && note.progress().isEmpty()) {
            // The record's own expiry may only say when it is due for the finisher.
            return note.plan().retention();
        }
        Duration left = Duration.between(record.readAt(), record.expiresAt());
        return Lifetimes.isForever(record) ? Claim.FOREVER : left.compareTo(retention) > 0 ? left : retention;
    }
}
