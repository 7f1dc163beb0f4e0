package io.idem.internal.reactive;

import io.idem.internal.effect.Frame;
import io.idem.internal.engine.Attempt;
import io.idem.internal.engine.GuardedCall;
import io.idem.internal.reactive.ConnectionTransaction.QuietRollback;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * Takes an {@link Attempt}'s phases along a chain. Around a transaction each phase goes to a worker. Without one, the first
 * two follow each other on one thread, and so do the last two.
 */
final class ReactiveAttempt {

    private final Attempt attempt;
    private final ReactiveReturnType returnType;
    private final Workers workers;
    private final ReactiveWork work;
    private final Workers.@Nullable Line afterAdvice;

    /** What the method has thrown, while its transaction advice is shown a {@link QuietRollback} in its place. */
    private volatile @Nullable Throwable thrown;

    /** An attempt that was not admitted has never left the thread it began on, so it needs no other thread to end. */
    private volatile boolean admitted;

    ReactiveAttempt(Attempt attempt, ReactiveReturnType returnType, Workers workers, Shield shield) {
        RenderingCapture rendering = attempt.capture() instanceof RenderingCapture handlers ? handlers : null;
        this.attempt = attempt;
        this.returnType = returnType;
        this.workers = workers;
        this.work = new ReactiveWork(attempt, rendering, returnType, workers, shield);
        this.afterAdvice = attempt.call().hasTransactionAdvice() ? Workers.Line.ENDING : null;
    }

    /** Subscribe on a thread that may block. It ends on one too. */
    Mono<Attempt> run() {
        return Mono.deferContextual(context -> workers.call(null, () -> start(context.get(Shield.Shielded.class))))
                .flatMap(advised -> advised)
                .onErrorResume(QuietRollback.class, rollback -> endOfWork())
                .materialize()
                .flatMap(last -> workers.call(
                        admitted ? afterAdvice : null, () -> Optional.ofNullable(end(last.getThrowable()))))
                .flatMap(this::afterUndo)
                .contextWrite(context -> workers.withFrame(context, Frame.of(attempt.run(), workers.frameIn(context))));
    }

    /**
     * A call may wait for a worker, for its claim or lock, and for its transaction's connection. After each wait, it is
     * dropped if its caller has left.
     */
    private Mono<Void> start(Shield.Shielded shielded) throws Throwable {
        shielded.dropIfDeserted();
        if (attempt.run().enclosingTransaction != null) {
            // Any later, the drop would spoil a caller's transaction, which may go on after a time-out around this
            // call.
            shielded.begin();
        }
        admitted = attempt.admit();
        if (!admitted) {
            return Mono.empty();
        }
        shielded.dropIfDeserted();
        return returnType
                .read(attempt.call().advice().proceedTo(gate(shielded)))
                .then();
    }

    private GuardedCall.Gate gate(Shield.Shielded shielded) {
        return body ->
                returnType.write(workers.call(attempt.entersWithoutStore() ? null : afterAdvice, () -> enter(shielded))
                        .flatMap(entered -> entered ? work.around(body).onErrorMap(this::forAdvice) : Mono.empty()));
    }

    /** After a checked exception Spring would try to commit, and would log the refusal of that commit as an error. */
    private Throwable forAdvice(Throwable failure) {
        if (attempt.run().transaction() instanceof ConnectionTransaction own
                && own.rollback() instanceof QuietRollback rollback) {
            thrown = failure;
            return rollback;
        }
        return failure;
    }

    private Mono<Void> endOfWork() {
        Throwable failure = thrown;
        return failure == null ? Mono.empty() : Mono.error(failure);
    }

    private boolean enter(Shield.Shielded shielded) {
        shielded.dropIfDeserted();
        boolean entered = attempt.enter();
        if (entered) {
            shielded.begin();
        }
        return entered;
    }

    /** Returns what the method's caller is to get in place of the failure, if there is one. */
    private @Nullable Throwable end(@Nullable Throwable failure) {
        try {
            if (failure != null) {
                return attempt.failed(failure);
            }
            attempt.handOver(work.result());
            return null;
        } finally {
            attempt.run().end();
            attempt.settle();
        }
    }

    /** An undo is a step, so it ends on a thread that may block. */
    private Mono<Attempt> afterUndo(Optional<Throwable> failure) {
        return Mono.fromFuture(attempt.undone(), true)
                .then(workers.call(null, () -> attempt.orThrow(failure.orElse(null))));
    }
}
