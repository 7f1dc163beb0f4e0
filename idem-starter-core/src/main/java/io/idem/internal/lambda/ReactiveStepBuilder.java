package io.idem.internal.lambda;

import io.idem.ReactiveIdempotency;
import io.idem.WhenInDoubt;
import io.idem.internal.reactive.ReactiveRecovery;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;
import reactor.core.publisher.Mono;

/** One step of reactive code, until it is run. */
final class ReactiveStepBuilder<T> implements ReactiveIdempotency.Step<T> {

    /** Runs the work under these options. It gives the look-up and the work their way to the step's key. */
    interface Runner {
        Mono<?> run(
                OptionsBuilder options,
                Function<Supplier<String>, @Nullable ReactiveRecovery> recovery,
                List<UndoFor> undos,
                Function<String, ? extends Mono<?>> work);
    }

    record UndoFor(Class<? extends Throwable> type, BiFunction<String, @Nullable Object, Mono<?>> undo) {}

    private final boolean hasResult;
    private final Runner runner;
    private final List<UndoFor> undos = new ArrayList<>(0);
    private final OptionsBuilder options = new OptionsBuilder();
    private Function<Supplier<String>, @Nullable ReactiveRecovery> recovery = key -> null;

    ReactiveStepBuilder(Type type, Runner runner) {
        this.hasResult = type != Void.class && type != void.class;
        this.runner = runner;
    }

    @Override
    public ReactiveStepBuilder<T> recover(Function<String, Mono<T>> lookUp) {
        Assert.state(
                hasResult, "A Mono<Void> is always empty, so it cannot say that the step was done. Use recoverIf.");
        recovery = key ->
                new ReactiveRecovery(Mono.defer(() -> lookUp.apply(key.get())).map(Optional::of));
        return this;
    }

    @Override
    public ReactiveStepBuilder<T> recoverIf(Function<String, Mono<Boolean>> wasDone) {
        Assert.state(!hasResult, "This step has a result, which its look-up must give. Use recover.");
        recovery = key -> new ReactiveRecovery(Mono.defer(() -> wasDone.apply(key.get()))
                .single()
                .filter(done -> done)
                .map(done -> Optional.empty()));
        return this;
    }

    @Override
    public ReactiveStepBuilder<T> whenInDoubt(WhenInDoubt whenInDoubt) {
        options.whenInDoubt(whenInDoubt);
        return this;
    }

    @Override
    public ReactiveStepBuilder<T> inDoubtFor(Class<? extends Throwable> type) {
        options.inDoubtFor(type);
        return this;
    }

    @Override
    public ReactiveStepBuilder<T> notDoneFor(Class<? extends Throwable> type) {
        options.notDoneFor(type);
        return this;
    }

    @Override
    public ReactiveStepBuilder<T> rerunWindow(Duration window) {
        options.rerunWindow(window);
        return this;
    }

    @Override
    public ReactiveStepBuilder<T> undoFor(
            Class<? extends Throwable> type, BiFunction<String, ? super T, ? extends Mono<?>> undo) {
        undos.add(new UndoFor(type, (key, result) -> undo.apply(key, CallBuilder.<T>cast(result))));
        return this;
    }

    @Override
    @SuppressWarnings("unchecked") // The value is the work's own, or was decoded as its type.
    public Mono<T> run(Function<String, Mono<T>> work) {
        return (Mono<T>) runner.run(options, recovery, List.copyOf(undos), work);
    }
}
