package io.idem.internal.webflux;

import io.idem.IdempotencyException.ResultNotKept;
import io.idem.internal.http.CallState;
import io.idem.internal.http.ClientHeader;
import io.idem.internal.http.Closing;
import io.idem.internal.http.Head;
import io.idem.internal.http.Rendering;
import io.idem.internal.http.ResponseReplay;
import io.idem.internal.http.StoredResponse;
import io.idem.internal.work.CaptureContext;
import io.idem.internal.work.Results;
import io.idem.spi.Bytes;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Mono;

/** One call of a guarded WebFlux handler. It writes the response that the {@link CallState} asks for. */
final class WebFluxCall implements Results {

    final CallState state;
    final HeldExchange exchange;
    final GuardedExchange.Kind kind;
    final Dispatch dispatch;
    final Bodies bodies;

    /** Tells Spring how to render the method's value. It is null if the guard surrounds the rendering too. */
    final @Nullable HandlerResult result;

    /** The status and headers when this call began. */
    final Head atStart;

    private final Supplier<@Nullable Object> returnedValue;

    WebFluxCall(CallState state, GuardedExchange guarded, @Nullable HandlerResult result, GuardingAdapter adapter) {
        this.state = state;
        this.exchange = guarded.exchange;
        this.kind = guarded.kind;
        this.dispatch = adapter.dispatch();
        this.bodies = new Bodies(adapter.limits());
        this.result = result;
        this.returnedValue = guarded::returnedValue;
        this.atStart = HeldResponse.headOf(exchange.getResponse());
    }

    @Override
    public Capture capture(CaptureContext context, Predicate<@Nullable Object> reportsFailure) {
        // A guard that is not in the controller's proxy sees no return value, so the exchange supplies the value.
        WebFluxCapture next = new WebFluxCapture(
                this,
                context,
                kind == GuardedExchange.Kind.ADVISED
                        ? reportsFailure
                        : none -> reportsFailure.test(returnedValue.get()));
        state.beginAttempt(next);
        return next;
    }

    @Override
    public @Nullable Object replay(@Nullable Bytes stored) {
        ResponseReplay replay =
                ResponseReplay.of(stored, state.values(), state.placement().postAuthorized());
        if (replay.response() == null && kind != GuardedExchange.Kind.ADVISED) {
            // Only a controller's method can return a stored value for Spring to render.
            throw new ResultNotKept();
        }
        state.beginReplay(replay);
        return replay.returnValue();
    }

    /** Stands in for Spring's rendering of a return value that idem has dealt with already. */
    Mono<Void> confirmAnswer() {
        return state.answer() == CallState.Answer.RENDERED_IN_CALL
                        && state.rendering() instanceof Rendering.Failed failed
                ? Mono.error(failed.failure())
                : Mono.empty();
    }

    /** Writes the first call's response, if this call is a repeat. */
    Mono<Void> writeReplay() {
        ResponseReplay replay = state.replay();
        if (replay == null) {
            return Mono.empty();
        }
        StoredResponse stored = replay.response();
        if (stored == null) {
            // Spring has rendered the stored value and so committed the held response. The real response is still open.
            ClientHeaders.set(ClientHeader.REPLAYED, exchange.original);
            return Mono.empty();
        }
        Head head = Head.empty(stored.head().status());
        head.headers().putAll(exchange.before.headers());
        head.headers().putAll(stored.head().headers());
        if (stored.closing() == Closing.REDIRECT) {
            head.headers().put(HttpHeaders.LOCATION, List.of(stored.closingText()));
        }
        HeldResponse response = exchange.reset(head);
        ClientHeaders.set(ClientHeader.REPLAYED, exchange);
        if (stored.closing() == Closing.ERROR) {
            return dispatch.renderErrorPage(
                    exchange, new ResponseStatusException(HttpStatusCode.valueOf(head.status()), stored.closingText()));
        }
        return bodies.write(
                Mono.fromSupplier(() -> DefaultDataBufferFactory.sharedInstance.wrap(
                        stored.body().array())),
                response.body,
                Long.MAX_VALUE);
    }
}
