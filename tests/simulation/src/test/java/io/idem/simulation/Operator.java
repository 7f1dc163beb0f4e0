package io.idem.simulation;

import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecord.State;
import io.idem.IdempotencyRecords;
import java.util.List;
import java.util.Optional;

/** The person on call, who can see the provider's ledger and the bookings, and tells idem only the truth. */
record Operator(World world, IdempotencyRecords records) {

    /** Settles one entry of the list, a step before its call. A retry may come between the reading and the change. */
    void settleOne() {
        try {
            List<IdempotencyRecord> open = records.listInDoubt(10);
            Optional<IdempotencyRecord> step =
                    open.stream().filter(each -> each.operation().contains("#")).findFirst();
            if (step.isPresent()) {
                settleStep(step.get());
            } else if (!open.isEmpty()) {
                settleCall(open.get(0));
            }
        } catch (StoreUnavailable e) {
            world.log(() -> "the operator's change has failed");
        }
    }

    private void settleStep(IdempotencyRecord step) {
        // A paused node may still act, and nothing fences a request. So the operator waits until the nodes are quiet.
        if (world.hasPausedRequest() || isRefunded()) {
            return;
        }
        String action = step.operation().substring(step.operation().indexOf('#') + 1);
        if (action.startsWith("undo of ")) {
            String key = action.substring(action.indexOf('(') + 1, action.indexOf(')'));
            report(
                    "settles an undo of",
                    world.provider.hasTakenBackUnder(key) ? records.settle(step) : records.free(step));
            return;
        }
        List<Provider.Entry> made = world.provider.entriesOf(action);
        boolean changed = made.isEmpty()
                ? records.free(step)
                : records.settle(step, made.get(0).id());
        world.log(() -> "the operator " + (made.isEmpty() ? "frees " : "settles ") + step.operation() + ": " + changed);
    }

    private void settleCall(IdempotencyRecord call) {
        if (world.hasPausedRequest() || isRefunded()) {
            return;
        }
        List<Database.Booking> bookings = world.database.bookings;
        if (!bookings.isEmpty()) {
            report("settles", records.settle(call, bookings.get(0).receipt()));
        } else if (world.provider.entries.isEmpty()) {
            report("frees", records.free(call));
        } else if (call.state() == State.IN_DOUBT && !world.scenario.program().chargesOutsideSteps()) {
            report("resumes", records.resume(call));
        }
    }

    /** The method has refunded by itself. All that is left for such a call is {@link #refundAndFree}. */
    private boolean isRefunded() {
        return !world.provider.entriesOf(Program.REFUND).isEmpty();
    }

    /** Retries and the finisher may come while the call is held. None of them may book with what has been refunded. */
    void holdAndRefund() {
        Optional<IdempotencyRecord> call = records.find(Application.OPERATION, Application.KEY, null);
        if (world.database.bookings.isEmpty() && call.isPresent() && records.hold(call.get())) {
            world.provider.takeAllBack();
            report("holds and refunds", true);
        }
    }

    void finishNow() {
        try {
            records.find(Application.OPERATION, Application.KEY, null)
                    .ifPresent(call -> report("hurries", records.finish(call)));
        } catch (StoreUnavailable e) {
            world.log(() -> "the operator's change has failed");
        }
    }

    void resumeIfUntouched() {
        if (world.provider.entries.isEmpty() && world.database.bookings.isEmpty()) {
            records.find(Application.OPERATION, Application.KEY, null)
                    .ifPresent(call -> report("resumes", records.resume(call)));
        }
    }

    void freeIfHeld() {
        records.find(Application.OPERATION, Application.KEY, null)
                .filter(call -> call.state() == State.HELD)
                .ifPresent(call -> report("frees", records.free(call)));
    }

    /** Nothing comes between the two. */
    void refundAndFree() {
        if (world.hasPausedRequest() || !world.database.bookings.isEmpty()) {
            return;
        }
        Optional<IdempotencyRecord> call = records.find(Application.OPERATION, Application.KEY, null);
        if (call.isPresent() && records.free(call.get())) {
            world.provider.takeAllBack();
            report("refunds and frees", true);
        }
    }

    private void report(String verb, boolean changed) {
        world.log(() -> "the operator " + verb + " the call: " + changed);
    }
}
