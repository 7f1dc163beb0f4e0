package io.idem;

import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;

/**
 * What {@link Idempotent} does with a business key, for plain code. Inside a write transaction on the table's
 * {@code DataSource}, the record commits with that transaction.
 *
 * <p>The {@code request} is what a repeat must match, compared by value. Another request under the same key is refused.
 */
public interface Idempotency {

    /** Runs the work once per name and key. */
    void run(String name, @Nullable String key, @Nullable Object request, Runnable work);

    /** Prepares a call whose result is replayed as the given type. */
    default <T> Call<T> call(String name, @Nullable String key, @Nullable Object request, Class<T> type) {
        return call(name, key, request, ParameterizedTypeReference.<T>forType(type));
    }

    /** Prepares a call whose result is replayed as the given generic type. */
    <T> Call<T> call(String name, @Nullable String key, @Nullable Object request, ParameterizedTypeReference<T> type);

    /**
     * Returns the key to send to another service for a named step of the call that runs on this thread. It has the form
     * of a UUID, and is the same on every retry of that call, also after a crash. A step with {@link Step#undoFor} has a
     * random key, which this returns only once that step has begun.
     *
     * <p>Outside a step, asking for the key commits a note that the call has used it. If the call then fails, it is
     * unfinished: the same request may run again within {@code idem.steps.rerun-window}, and another request is refused.
     *
     * @throws IllegalStateException outside a guarded call, and in one without a key, such as {@link KeySource#CONTENT}
     */
    String stepKey(String step);

    /**
     * Prepares a step of the call that runs on this thread. Its result is stored in a commit of its own, so a retry of
     * the call gets that result and goes on after it. What happens inside a step is the step's, and not the call's.
     *
     * <p>A step that throws is in doubt, unless it is known to have had no effect: its watched requests were all refused,
     * a circuit breaker has refused it, or {@link Step#notDoneFor} names its exception.
     *
     * @param name up to 200 characters; a name that comes again in one call is replayed
     */
    default <T> Step<T> step(String name, Class<T> type) {
        return step(name, ParameterizedTypeReference.<T>forType(type));
    }

    /** Prepares a step whose result is replayed as the given generic type. */
    <T> Step<T> step(String name, ParameterizedTypeReference<T> type);

    /** Prepares a step without a result. */
    VoidStep step(String name);

    /** One step. Its options mean what the attributes of {@link Idempotent} with the same names mean. */
    interface Step<T> {

        /** A step's work. It gets the {@link #stepKey} of the step's name, to send to the other service. */
        @FunctionalInterface
        interface Work<T, E extends Exception> {
            T run(String key) throws E;
        }

        /** Takes a finished step back. It gets a key of its own for the other service, and what the step has returned. */
        @FunctionalInterface
        interface Undo<T> {
            void run(String key, T result) throws Exception;
        }

        default Step<T> recover(Supplier<Optional<T>> lookUp) {
            return recover(key -> lookUp.get());
        }

        /** The look-up gets the step's key. */
        Step<T> recover(Function<String, Optional<T>> lookUp);

        Step<T> whenInDoubt(WhenInDoubt whenInDoubt);

        /** Adds one exception type; call it again for more. */
        Step<T> inDoubtFor(Class<? extends Throwable> type);

        /**
         * Names an exception that proves that the step had no effect, such as a declined card; call it again for more.
         * Only the thrown exception is matched, and never one with a time-out or a broken connection among its causes.
         * {@link #inDoubtFor} wins, and so does an effect that idem has seen.
         */
        Step<T> notDoneFor(Class<? extends Throwable> type);

        /**
         * How long after the step's first try {@code RERUN} may send it again, which is how long the other service
         * remembers a key. The default is {@code idem.steps.rerun-window}.
         */
        Step<T> rerunWindow(Duration window);

        /**
         * Takes the step back if the guarded method later throws this exception, also as a cause; call it again for more.
         * idem then rolls the method's transaction back, and undoes the steps last first, before the caller gets the
         * exception. An undone step is as if it had never run, so a retry runs it anew, with a new key.
         *
         * <p>A later step that is in doubt or has no undo for the exception keeps this step from being undone, and so does a
         * nested guarded call that stays done. The undo happens once, as a step does, under this step's {@link #whenInDoubt}.
         * If it fails, the call stays open, and the next run completes the undo first.
         */
        Step<T> undoFor(Class<? extends Throwable> type, Undo<? super T> undo);

        /**
         * Runs the work, or returns what its first run returned.
         *
         * @throws IllegalStateException outside a guarded call, in one without a key, and if the work writes in the
         *     call's own transaction, where a rollback would undo it under a finished step
         */
        <E extends Exception> T run(Work<? extends T, E> work) throws E;
    }

    /** A {@link Step} without a result. */
    interface VoidStep {

        /** A step's work. It gets the {@link #stepKey} of the step's name, to send to the other service. */
        @FunctionalInterface
        interface VoidWork<E extends Exception> {
            void run(String key) throws E;
        }

        default VoidStep recover(BooleanSupplier wasDone) {
            return recover(key -> wasDone.getAsBoolean());
        }

        /** The look-up gets the step's key. It says whether the work was done, and throws if it cannot tell. */
        VoidStep recover(Predicate<String> wasDone);

        VoidStep whenInDoubt(WhenInDoubt whenInDoubt);

        /** Adds one exception type; call it again for more. */
        VoidStep inDoubtFor(Class<? extends Throwable> type);

        /** Like {@link Step#notDoneFor}. */
        VoidStep notDoneFor(Class<? extends Throwable> type);

        /** Like {@link Step#rerunWindow}. */
        VoidStep rerunWindow(Duration window);

        /** Like {@link Step#undoFor}. The undo gets a key of its own. */
        VoidStep undoFor(Class<? extends Throwable> type, VoidWork<?> undo);

        /** Runs the work, unless it has finished before. */
        <E extends Exception> void run(VoidWork<E> work) throws E;
    }

    /** One call. Its options mean what the attributes of {@link Idempotent} with the same names mean. */
    interface Call<T> {

        Call<T> scope(KeyScope scope);

        Call<T> retention(Duration retention);

        Call<T> waitFor(Duration waitFor);

        Call<T> unless(Predicate<? super T> nothingWasDone);

        Call<T> lock(String resource);

        Call<T> recover(Supplier<Optional<T>> lookUp);

        Call<T> whenInDoubt(WhenInDoubt whenInDoubt);

        /** Adds one exception type; call it again for more. */
        Call<T> inDoubtFor(Class<? extends Throwable> type);

        /** Runs the work, or returns what its first run returned. */
        T run(Supplier<? extends T> work);
    }
}
