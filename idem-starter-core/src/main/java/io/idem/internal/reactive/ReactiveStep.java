package io.idem.internal.reactive;

import io.idem.IdempotencyException.OutcomeUnknown;
import io.idem.IdempotencyException.ResultNotKept;
import io.idem.internal.effect.Frame;
import io.idem.internal.step.Step;
import io.idem.internal.step.StepRun;
import io.idem.internal.step.StepRunner;
import io.idem.internal.work.Body;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Takes a {@link StepRunner}'s phases along a chain. Each of its parts is subscribed to, and ends, on a thread that may block. */
record ReactiveStep(StepRunner runner, Step step, Body body, Workers workers, Shield shield) {

    /** Gives the step's result, which may be none. */
    Mono<Optional<Object>> run() {
        return workers.call(Workers.Line.ENDING, () -> runner.begin(step))
                .flatMap(first -> tryOnce(first)
                        .onErrorResume(
                                first::hitUniqueIndex,
                                violation -> workers.call(null, () -> first.toRecoverAfter(violation))
                                        .flatMap(this::tryOnce)))
                .flatMap(last -> workers.call(null, () -> Optional.ofNullable(last.answer()))
                        .onErrorResume(ReactiveStep::blocks, refusal -> recoverResult(last, refusal))
                        .doOnNext(result -> last.passed(result.orElse(null))));
    }

    private Mono<StepRun> tryOnce(StepRun run) {
        ReactiveWork work = new ReactiveWork(run, null, ReactiveReturnType.MONO, workers, shield);
        Mono<Void> worked = Mono.deferContextual(context -> workers.call(null, () -> {
                    // A step is a part of a method that has begun, so it is never dropped.
                    context.get(Shield.Shielded.class).begin();
                    return run.claim();
                }))
                .flatMap(claimed -> claimed ? work.around(body) : Mono.empty());
        return workers.callAfter(worked, failure -> null, (none, failure) -> end(run, failure))
                .contextWrite(context -> workers.withFrame(context, Frame.of(run, workers.frameIn(context))));
    }

    private static StepRun end(StepRun run, @Nullable Throwable failure) throws Throwable {
        try {
            if (failure != null) {
                throw run.failed(failure);
            }
            return run;
        } finally {
            run.end();
            run.settle();
        }
    }

    private static boolean blocks(Throwable refusal) {
        return refusal instanceof OutcomeUnknown || refusal instanceof ResultNotKept;
    }

    private static Mono<Optional<Object>> recoverResult(StepRun blocked, Throwable refusal) {
        Mono<Optional<Object>> found =
                blocked.recoveryAfter(refusal) instanceof ReactiveRecovery recovery ? recovery.find() : Mono.empty();
        return found.switchIfEmpty(Mono.error(blocked::blockCall));
    }
}
