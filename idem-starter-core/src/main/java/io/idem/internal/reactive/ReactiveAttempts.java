package io.idem.internal.reactive;

import io.idem.internal.engine.Attempt;
import io.idem.internal.engine.Attempts;
import io.idem.internal.engine.Engine;
import io.idem.internal.hold.Waiters;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Does for a reactive call what {@link Attempts#untilAnswered} does for a blocking call. */
record ReactiveAttempts(Attempts attempts, ReactiveReturnType returnType, Workers workers, Shield shield) {

    /** Call it in a task on a thread that may block, and subscribe on that thread. */
    Mono<Engine.Answer> begin() {
        attempts.refuseOwnRepeat();
        if (attempts.patience.isZero()) {
            return runFrom(attempts.first(), Attempt::answer);
        }
        return Mono.using(attempts::joinLine, this::tryInLine, Waiters.Place::close)
                .flatMap(attempt -> workers.call(null, attempt::answer));
    }

    private Mono<Attempt> tryInLine(Waiters.Place place) {
        return workers.call(null, () -> attempts.mayAwaitFront() && !place.tryFront())
                .flatMap(waits -> waits ? workers.run(Workers.Line.WAITING, place::awaitFront) : Mono.empty())
                .then(runRound())
                .expand(attempt -> workers.call(null, attempt::isWorthRepeating)
                        .flatMap(worth -> worth ? workers.call(Workers.Line.WAITING, place::pause) : Mono.just(false))
                        .flatMap(again -> again ? runRound() : Mono.empty()))
                .last();
    }

    private Mono<Attempt> runRound() {
        return workers.call(null, attempts::first).flatMap(first -> runFrom(first, last -> last));
    }

    /** Runs the attempt and those that must follow it, and reads the last of them. */
    private <T> Mono<T> runFrom(Attempt attempt, Function<Attempt, T> reading) {
        return new ReactiveAttempt(attempt, returnType, workers, shield)
                .run()
                .flatMap(failure ->
                        afterUndo(attempt, workers.call(null, () -> next(attempt, failure.orElse(null), reading))))
                .flatMap(rest -> rest);
    }

    private <T> Mono<T> next(Attempt ended, @Nullable Throwable failure, Function<Attempt, T> reading)
            throws Throwable {
        Attempt next = attempts.after(ended, failure);
        return next == null ? Mono.just(reading.apply(ended)) : runFrom(next, reading);
    }

    /** An undo is a step, so it ends on a thread that may block. */
    private static <T> Mono<T> afterUndo(Attempt attempt, Mono<T> rest) {
        return attempt.undone().isDone()
                ? rest
                : Mono.fromFuture(attempt.undone(), true).then(rest);
    }
}
