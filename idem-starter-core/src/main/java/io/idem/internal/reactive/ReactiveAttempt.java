package io.idem.internal.reactive;

import io.idem.internal.effect.Frame;
import io.idem.internal.engine.Attempt;
import io.idem.internal.engine.GuardedCall;
import io.idem.internal.reactive.ConnectionTransaction.QuietRollback;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/**
 * Takes an {@link Attempt}'s phases along a chain. A phase goes to a worker only if it may have to wait for a store, and is
 * not on a worker already.
 */
final class ReactiveAttempt {

    private final Attempt attempt;
    private final ReactiveReturnType returnType;
    private final Workers workers;
    private final ReactiveWork work;
    private final @Nullable RenderingCapture rendering;

    /** A transaction's begin and end leave the chain on the thread of the database's driver. */
    private final boolean hasTransaction;

    /** What the method has thrown, while its transaction advice is shown a {@link QuietRollback} in its place. */
    private volatile @Nullable Throwable thrown;

    /** An attempt that was not admitted has never left the thread it began on, so it needs no other thread to end. */
    private volatile boolean admitted;

    ReactiveAttempt(Attempt attempt, ReactiveReturnType returnType, Workers workers, Shield shield) {
        this.rendering = attempt.capture() instanceof RenderingCapture handlers ? handlers : null;
        this.attempt = attempt;
        this.returnType = returnType;
        this.workers = workers;
        this.work = new ReactiveWork(attempt, rendering, returnType, workers, shield);
        this.hasTransaction = attempt.call().hasTransactionAdvice();
    }

    /**
     * Gives the failure that the method's caller is to get, if there is one. Subscribe on a thread that may block. It ends on
     * such a thread too, unless the attempt has the call's answer.
     */
    Mono<Optional<Throwable>> run() {
        return Mono.deferContextual(context -> {
            // A lock is waited for.
            Workers.Line line = attempt.call().options().lock() == null ? null : Workers.Line.WAITING;
            Mono<Void> advised = workers.call(line, () -> start(context.get(Shield.Shielded.class)))
                    .flatMap(advice -> advice);
            return workers.callAfter(advised, this::lineOfEnd, (none, failure) -> Optional.ofNullable(end(failure)))
                    .contextWrite(
                            workers.withFrame(Context.empty(), Frame.of(attempt.run(), workers.frameIn(context))));
        });
    }

    private Workers.@Nullable Line lineOfEnd(@Nullable Throwable failure) {
        boolean mayStay = !admitted || !hasTransaction || (failure == null && attempt.endsWithoutStore());
        return mayStay ? null : Workers.Line.ENDING;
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
        return body -> {
            Workers.Line line = hasTransaction && !attempt.entersWithoutStore() ? Workers.Line.ENDING : null;
            return returnType.write(workers.call(line, () -> enter(shielded))
                    .flatMap(entered -> entered
                            ? work.around(body, this::returnsOnAnyThread).onErrorMap(this::forAdvice)
                            : Mono.empty()));
        };
    }

    /**
     * Only a handler's response that is rendered already can be taken down without the application's code, which may block.
     * Without a transaction, the attempt's end follows on the same thread, and that end writes the record.
     */
    private boolean returnsOnAnyThread() {
        return hasTransaction && attempt.returnsWithoutStore() && rendering != null && rendering.onlyCopiesBytes();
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

    private boolean enter(Shield.Shielded shielded) {
        shielded.dropIfDeserted();
        boolean entered = attempt.enter();
        if (entered) {
            shielded.begin();
        }
        return entered;
    }

    /** Returns what the method's caller is to get in place of the failure, if there is one. */
    private @Nullable Throwable end(@Nullable Throwable ofAdvice) {
        Throwable failure = ofAdvice instanceof QuietRollback ? thrown : ofAdvice;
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
}
