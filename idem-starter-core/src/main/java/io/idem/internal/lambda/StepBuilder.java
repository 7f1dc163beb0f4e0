package io.idem.internal.lambda;

import io.idem.Idempotency;
import io.idem.WhenInDoubt;
import io.idem.internal.work.Body;
import io.idem.internal.work.Recovery;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;

/** One step of blocking code, until it is run. */
final class StepBuilder<T> implements Idempotency.Step<T> {

    /** Runs the work under these options. */
    interface Runner {
        @Nullable
        Object run(OptionsBuilder options, @Nullable Recovery recovery, List<UndoFor> undos, Body work)
                throws Throwable;
    }

    record UndoFor(Class<? extends Throwable> type, UndoWork undo) {}

    /** An {@link Undo} for a result of any type. */
    interface UndoWork {
        void run(String key, @Nullable Object result) throws Exception;
    }

    private final Runner runner;
    private final Supplier<String> key;
    private final OptionsBuilder options = new OptionsBuilder();
    private final List<UndoFor> undos = new ArrayList<>(0);
    private @Nullable Recovery recovery;

    /** @param key asked only once the step is claimed, since it may change until then */
    StepBuilder(Runner runner, Supplier<String> key) {
        this.runner = runner;
        this.key = SingletonSupplier.of(key);
    }

    @Override
    public StepBuilder<T> recover(Function<String, Optional<T>> lookUp) {
        recovery = CallBuilder.recoveryFrom(() -> lookUp.apply(key.get()));
        return this;
    }

    @Override
    public StepBuilder<T> whenInDoubt(WhenInDoubt whenInDoubt) {
        options.whenInDoubt(whenInDoubt);
        return this;
    }

    @Override
    public StepBuilder<T> inDoubtFor(Class<? extends Throwable> type) {
        options.inDoubtFor(type);
        return this;
    }

    @Override
    public StepBuilder<T> notDoneFor(Class<? extends Throwable> type) {
        options.notDoneFor(type);
        return this;
    }

    @Override
    public StepBuilder<T> rerunWindow(Duration window) {
        options.rerunWindow(window);
        return this;
    }

    @Override
    public StepBuilder<T> undoFor(Class<? extends Throwable> type, Undo<? super T> undo) {
        undos.add(new UndoFor(type, (undoKey, result) -> undo.run(undoKey, CallBuilder.<T>cast(result))));
        return this;
    }

    @Override
    public <E extends Exception> T run(Work<? extends T, E> work) throws E {
        return CallBuilder.cast(this.<E>execute(() -> work.run(key.get())));
    }

    @SuppressWarnings("unchecked") // The only checked exceptions are the work's own.
    private <E extends Throwable> @Nullable Object execute(Body work) throws E {
        try {
            return runner.run(options, recovery, List.copyOf(undos), work);
        } catch (Throwable failure) {
            throw (E) failure;
        }
    }

    record WithoutResult(StepBuilder<?> step) implements Idempotency.VoidStep {

        @Override
        public WithoutResult recover(Predicate<String> wasDone) {
            step.recovery = () -> wasDone.test(step.key.get()) ? () -> null : null;
            return this;
        }

        @Override
        public WithoutResult whenInDoubt(WhenInDoubt whenInDoubt) {
            step.whenInDoubt(whenInDoubt);
            return this;
        }

        @Override
        public WithoutResult inDoubtFor(Class<? extends Throwable> type) {
            step.inDoubtFor(type);
            return this;
        }

        @Override
        public WithoutResult notDoneFor(Class<? extends Throwable> type) {
            step.notDoneFor(type);
            return this;
        }

        @Override
        public WithoutResult rerunWindow(Duration window) {
            step.rerunWindow(window);
            return this;
        }

        @Override
        public WithoutResult undoFor(Class<? extends Throwable> type, VoidWork<?> undo) {
            step.undoFor(type, (undoKey, none) -> undo.run(undoKey));
            return this;
        }

        @Override
        public <E extends Exception> void run(VoidWork<E> work) throws E {
            step.<E>execute(() -> {
                work.run(step.key.get());
                return null;
            });
        }
    }
}
