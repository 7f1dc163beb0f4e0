package io.idem.internal.journal;

import io.idem.internal.hold.FreedKeys;
import io.idem.internal.hold.Lease;
import io.idem.internal.hold.Lifetimes;
import io.idem.internal.key.Audience;
import io.idem.internal.key.Identity;
import io.idem.internal.rules.History;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.Progress;
import io.idem.internal.rules.Standing;
import io.idem.internal.rules.UndoState;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;

/**
 * The records of one call's steps, and how long they live. While the call is open, nothing of it expires: a charge would
 * vanish from the operator's list, and a late retry would make it again. The call's done record is first written without
 * an expiry too, so that a crash cannot leave steps that look unfinished after their record has gone.
 */
public record StepRecords(IdempotencyStore store, Bytes callId, Bytes fingerprint) {

    private static final Note LEFT_OVER = new Note(
            Note.Kind.LEFT_OVER,
            Standing.IN_DOUBT,
            List.of("step that its call has succeeded without"),
            Progress.NONE,
            false);

    /** By name. A step that was named but has left nothing has no record. */
    public Map<String, StoredRecord> read(Collection<String> names) {
        Map<String, StoredRecord> steps = new LinkedHashMap<>();
        for (String name : names) {
            FreedKeys.findRecord(store, Identity.stepId(callId, fingerprint, name))
                    .ifPresent(step -> steps.put(name, step));
        }
        return steps;
    }

    /** Like {@link #read}, and takes away the expiry of steps that release 0.2.0 has written. */
    public Map<String, StoredRecord> readAndKeep(Collection<String> names) {
        Map<String, StoredRecord> steps = read(names);
        steps.values().forEach(step -> Lifetimes.keepForever(store, step));
        return steps;
    }

    /**
     * Lets a done call's steps, its mark and its record expire, in that order. It is safe to run again after a failure.
     *
     * @param mark the claim of the mark's owner. Its retention counts if the note has none
     * @param finished steps that are known to have finished, though the store may not have taken that write yet
     */
    public void expireWithCall(Claim mark, Note note, Set<String> finished) {
        StoredRecord call = store.find(callId).filter(StoredRecord::isDone).orElse(null);
        Duration retention = Objects.requireNonNullElse(note.progress().retention(), mark.retention());
        read(note.progress().steps()).forEach((name, step) -> {
            if (!(step.isDone() || finished.contains(name))
                    || note.progress().skipped().contains(name)) {
                keepListed(step, name, mark, note.history());
                return;
            }
            store.complete(Claim.like(step, step.owner(), Duration.ZERO, retention), step.result());
            if (call == null || step.createdAt().isBefore(call.createdAt())) {
                // An expired call under the same key may have left the step over, and this call has now used it.
                stopListing(step);
            }
        });
        // The mark stays to name the steps.
        store.complete(mark.withRetention(retention), note.withPlan(null).toBytes());
        if (call != null && Lifetimes.isForever(call)) {
            Lifetimes.keepFor(store, call, retention);
        }
    }

    /** Listings show only records that are not done, so a second record speaks for the step. */
    private void keepListed(StoredRecord step, String name, Claim mark, History history) {
        Claim leftOver = new Claim(
                        Note.twin(step.id()),
                        UUID.randomUUID(),
                        fingerprint,
                        Audience.ITS_CALL,
                        Identity.stepLabel(mark.label(), name),
                        Duration.ZERO,
                        Claim.FOREVER)
                .withNote(LEFT_OVER.with(history.ofStep(name)).toBytes());
        if (Lease.whileBusy(() -> store.claim(leftOver)) instanceof ClaimResult.Busy) {
            throw StoreException.notApplied("A step that was left over could not be listed", null);
        }
    }

    private void stopListing(StoredRecord step) {
        store.find(Note.twin(step.id())).ifPresent(leftOver -> store.release(leftOver.id(), leftOver.owner()));
    }

    /**
     * Deletes the records of a step and of its undo if the undo is done, and returns whether the step is gone. It is safe
     * for any run to do this, also one that has lost the call. Each undo has a record of its own, which is read after the
     * step's, so a later run's new step is never taken for the undone one.
     */
    boolean deleteIfUndone(UndoState.Pending pending) {
        Map<String, StoredRecord> found = read(List.of(pending.step(), pending.undoStep()));
        StoredRecord step = found.get(pending.step());
        StoredRecord undo = found.get(pending.undoStep());
        // The step goes first. If its undo went first, a crash would leave a step that seems not to be undone.
        if (step != null && !(undo != null && undo.isDone() && store.release(step.id(), step.owner()))) {
            return false;
        }
        if (undo != null) {
            store.release(undo.id(), undo.owner());
        }
        return true;
    }

    /** For an operator who has freed the call. */
    public void delete(Collection<String> names) {
        for (StoredRecord step : read(names).values()) {
            store.release(step.id(), step.owner());
            stopListing(step);
        }
    }
}
