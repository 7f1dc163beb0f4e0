package io.idem.simulation;

import io.idem.IdempotencyRecord;
import io.idem.internal.journal.StepResult;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.NoteFormat;
import io.idem.spi.StoredRecord;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** idem's promises, checked against what the provider, the database and the clients have seen. */
record Ledger(World world) {

    /** These hold at every moment. */
    void checkNothingHappenedTwice() {
        for (String action : List.of(Program.CHARGE, Program.RESERVE, Program.REFUND)) {
            require(world.provider.entriesOf(action).size() <= 1, "the " + action + " has taken effect twice");
        }
        require(!world.provider.hasRefundedTwice, "a refund has been made twice");
        List<Database.Booking> bookings = world.database.bookings;
        require(bookings.size() <= 1, "the call has committed twice");
        for (World.Answer answer : world.answers) {
            require(
                    bookings.stream()
                            .anyMatch(booking -> booking.receipt().equals(answer.receipt())
                                    && booking.card().equals(answer.card())),
                    "a client has had a success that is not the first answer to its request");
        }
        for (Database.Booking booking : bookings) {
            require(
                    world.scenario.program() == Program.BOOKS
                            || world.provider.entries.stream()
                                    .filter(entry -> entry.card().equals(booking.card()))
                                    .map(Provider.Entry::id)
                                    .toList()
                                    .containsAll(booking.entries()),
                    "an order is booked with a charge that does not stand, or is another card's");
        }
    }

    /**
     * A node of release 0.2.0 reads a call's mark before any step, and refuses one of format 2. It would send a step under
     * the wrong key, or book with a step that is being undone, if it got past that mark.
     */
    void checkViewOfRelease020() {
        List<StoredRecord> all = List.copyOf(truth().all());
        boolean isRefused = all.stream()
                .anyMatch(record ->
                        Note.of(record).kind() == Note.Kind.MARK && NoteFormat.ofRecordWith(record.note()) == 2);
        boolean hasFinishedUndoableStep = all.stream()
                .anyMatch(record -> record.isDone() && StepResult.of(record).randomKey() != null);
        require(
                !hasFinishedUndoableStep || isRefused || isDone(),
                "a 0.2.0 node would go on after a step with undoFor");
    }

    /**
     * No client has retried since the faults stopped, and no operator has acted.
     *
     * @param mayHaveLostAWrite whether a node may have died with a write that the store had refused. That can leave an entry
     *     in the list although the ledger is in order
     */
    void checkFinisherHasLeftNothing(boolean mayHaveLostAWrite) {
        boolean isInOrder = !world.database.bookings.isEmpty() || world.provider.entries.isEmpty();
        require(
                isInOrder && (mayHaveLostAWrite || world.listOpenCalls().isEmpty()),
                "the finisher has left a call for an operator");
        require(
                truth().all().stream().allMatch(record -> Note.of(record).plan() == null),
                "a call that is no longer open still has its arguments");
    }

    /** These hold once all is quiet. */
    void checkNothingIsForgotten() {
        List<IdempotencyRecord> open = world.listOpenCalls();
        Set<String> listed = open.stream().map(IdempotencyRecord::operation).collect(Collectors.toSet());
        boolean booked = !world.database.bookings.isEmpty();
        boolean refunded = !world.provider.entriesOf(Program.REFUND).isEmpty();
        require(
                booked || world.provider.entries.isEmpty() || listed.contains(Application.OPERATION),
                "an effect belongs to a call that is neither booked nor listed");
        require(
                !booked || isDone() || world.scenario.needsUniqueIndex() || listed.contains(Application.OPERATION),
                "a booked call is neither done nor listed");
        require(!booked || !refunded || !listed.isEmpty(), "an order is booked with a refunded charge, and not listed");
    }

    /** Two faults can leave a finished call's step listed, which is safe. One fault must not cost an operator's time. */
    void checkNoFalseAlarm() {
        boolean succeeded = !world.answers.isEmpty()
                && world.provider.entriesOf(Program.REFUND).isEmpty();
        require(
                !succeeded
                        || !world.scenario.finishesByItself()
                        || world.listOpenCalls().isEmpty(),
                "a call has succeeded, and is still listed");
    }

    /** Whether the store says that the method's own refund has finished. A later run must then not commit. */
    boolean refundHasFinished() {
        return truth().all().stream()
                .anyMatch(
                        record -> record.isDone() && record.label().operation().endsWith("#" + Program.REFUND));
    }

    private boolean isDone() {
        return truth().all().stream()
                .filter(record -> record.label().operation().equals(Application.OPERATION))
                .anyMatch(StoredRecord::isDone);
    }

    private Rows truth() {
        return world.scenario.stores() == Stores.REDIS_ALONE ? world.redis : world.table;
    }

    static void require(boolean holds, String violation) {
        if (!holds) {
            throw new AssertionError(violation);
        }
    }
}
