package io.idem.internal.engine;

import io.idem.internal.rules.Fact;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Takes an {@link Attempt}'s steps along a chain. Around a transaction each step goes to a worker. Without one, the first
 * two follow each other on one thread, and so do the last two.
 */
final class ReactiveAttempt {

    private final Attempt attempt;
    private final Flavour flavour;
    private final Workers workers;
    private final Shield shield;
    private final Workers.@Nullable Line afterAdvice;
    private volatile @Nullable Object result;

    ReactiveAttempt(Attempt attempt, Flavour flavour, Workers workers, Shield shield) {
        this.attempt = attempt;
        this.flavour = flavour;
        this.workers = workers;
        this.shield = shield;
        this.afterAdvice = attempt.call.hasTransactionAdvice() ? Workers.Line.ENDING : null;
    }

    /** Subscribe on a thread that may block. It ends on one too. */
    Mono<Attempt> run() {
        return workers.call(
                        null,
                        () -> attempt.admit()
                                ? flavour.read(attempt.call.advice().proceedTo(gate()))
                                : null)
                .flatMap(Flux::then)
                .onErrorComplete(ConnectionTransaction.QuietRollback.class)
                .materialize()
                .flatMap(last -> workers.call(afterAdvice, () -> end(last.getThrowable())))
                .contextWrite(context -> workers.withFrame(
                                context, new Frame(attempt.context, false, null, workers.frameIn(context)))
                        .put(GuardedCall.Gate.class, gate()));
    }

    private GuardedCall.Gate gate() {
        return body -> flavour.write(
                workers.call(afterAdvice, attempt::enter).flatMap(entered -> entered ? inside(body) : Mono.empty()));
    }

    private Mono<Void> inside(GuardedCall.Body body) {
        Mono<Optional<Object>> work = attempt.recoveryToAsk() instanceof ReactiveRecovery recovery
                ? recovery.find().switchIfEmpty(method(body, Workers.Line.ENDING))
                : method(body, null);
        return shield.limit(work.flatMap(value -> prepare(value.orElse(null)).thenReturn(value)))
                .materialize()
                .flatMap(last -> workers.call(Workers.Line.ENDING, () -> {
                    if (last.getThrowable() != null) {
                        attempt.threw(last.getThrowable());
                        throw last.getThrowable();
                    }
                    result = Objects.requireNonNull(last.get()).orElse(null);
                    attempt.returned(result);
                    return null;
                }));
    }

    private Mono<Optional<Object>> method(GuardedCall.Body body, Workers.@Nullable Line line) {
        return workers.call(line, () -> {
                    attempt.beforeMethod();
                    attempt.context.noteIf(mayActUnseen(), Fact.UNFOLLOWED);
                    return flavour.gather(body.run());
                })
                .flatMap(Mono::singleOptional);
    }

    private boolean mayActUnseen() {
        boolean threadBound = workers.transactions.calls.hasThreadBoundWatchers();
        return attempt.capture instanceof RenderingCapture handler ? handler.mayActUnseen(threadBound) : threadBound;
    }

    private Mono<Void> prepare(@Nullable Object value) {
        return attempt.capture instanceof RenderingCapture rendering ? rendering.render(value) : Mono.empty();
    }

    private Attempt end(@Nullable Throwable failure) throws Throwable {
        try {
            if (failure != null) {
                throw attempt.failed(failure);
            }
            attempt.handOver(result);
            return attempt;
        } finally {
            attempt.end();
        }
    }
}
