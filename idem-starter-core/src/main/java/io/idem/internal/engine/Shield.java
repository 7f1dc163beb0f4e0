package io.idem.internal.engine;

import io.idem.IdempotencyException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * Keeps work going when its subscriber cancels. Reactor cancels when a client leaves, which is just when that client
 * retries: its call must end as it would have, and leave an answer.
 *
 * @param patience how long work goes on with nobody waiting for it
 */
public record Shield(Duration patience) {

    /** In the context of shielded work: completes when its subscriber, or one further out, has cancelled. */
    private record Desertion(CompletableFuture<Void> signal) {}

    /** With {@code holdsTransactions}, the subscriber's transactions end only after the work has. */
    public <T> Mono<T> around(Mono<T> work, boolean holdsTransactions) {
        return Mono.create(sink -> {
            ContextView context = sink.contextView();
            CompletableFuture<Void> cancelled = new CompletableFuture<>();
            CompletableFuture<Void> ended = new CompletableFuture<>();
            Desertion outer = context.getOrDefault(Desertion.class, null);
            Desertion desertion =
                    new Desertion(outer == null ? cancelled : cancelled.acceptEither(outer.signal, none -> {}));
            List<FollowedConnection> held = holdsTransactions ? FollowedConnection.in(context) : List.of();
            held.forEach(connection -> connection.running.add(ended));
            sink.onCancel(() -> cancelled.complete(null));
            work.materialize()
                    .contextWrite(Context.of(context).put(Desertion.class, desertion))
                    .subscribe(last -> {
                        held.forEach(connection -> connection.running.removeIf(each -> each == ended));
                        ended.complete(null);
                        if (last.getThrowable() == null) {
                            sink.success(last.get());
                        } else if (!cancelled.isDone()) {
                            sink.error(last.getThrowable());
                        } else if (!(last.getThrowable() instanceof IdempotencyException)) {
                            LoggerFactory.getLogger(Shield.class)
                                    .warn("A guarded call has failed after its caller had left", last.getThrowable());
                        }
                    });
        });
    }

    /** Inside shielded work: completes when nobody waits for it any more. */
    public static Mono<Void> deserted() {
        return Mono.deferContextual(
                context -> Mono.fromFuture(context.get(Desertion.class).signal.copy(), true));
    }

    /** Inside shielded work: cancels this part, and fails, when it has been deserted for too long. */
    public <T> Mono<T> limit(Mono<T> part) {
        return part.timeout(
                deserted().then(Mono.delay(patience)),
                Mono.error(
                        () -> // Unchecked, so that its transaction rolls back.
                        new CancellationException(
                                        "The call has gone on for idem.unattended-time after its caller had left")));
    }
}
