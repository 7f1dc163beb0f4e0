package io.idem.internal.webflux;

import io.idem.internal.codec.Futures;
import io.idem.internal.http.Closing;
import io.idem.internal.http.Rendering;
import io.idem.internal.http.ResponseCapture;
import io.idem.internal.http.Spool;
import io.idem.internal.http.StoredResponse;
import io.idem.internal.reactive.RenderingCapture;
import io.idem.internal.rules.Ending;
import io.idem.internal.watch.GatewayWatch;
import io.idem.internal.work.CaptureContext;
import io.idem.spi.Bytes;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpEntity;
import org.springframework.http.HttpHeaders;
import org.springframework.web.reactive.HandlerResult;
import reactor.core.publisher.Mono;

/** Records the WebFlux response of one attempt. Where possible, it renders the response inside the call. */
final class WebFluxCapture extends ResponseCapture implements RenderingCapture {

    private final WebFluxCall call;
    private final HeldExchange exchange;

    /** How the method has ended. This is judged once, before the rendering can change the status. */
    private volatile @Nullable Ending ending;

    private volatile String cacheControl = "";

    WebFluxCapture(WebFluxCall call, CaptureContext context, Predicate<@Nullable Object> reportsFailure) {
        super(call.state.values(), call.state.placement(), context, reportsFailure);
        this.call = call;
        this.exchange = call.exchange;
    }

    @Override
    public Mono<Void> render(@Nullable Object value) {
        if (requestHasEnded()) {
            ending = super.judge(value);
            return Mono.empty();
        }
        List<String> own = HeldResponse.headOf(exchange.getResponse()).headers().get(HttpHeaders.CACHE_CONTROL);
        cacheControl = own == null || own.equals(exchange.before.headers().get(HttpHeaders.CACHE_CONTROL))
                ? ""
                : String.join(",", own);
        boolean unforwarded =
                call.kind == GuardedExchange.Kind.FORWARDED && exchange.getAttribute(GatewayWatch.FORWARDED) == null;
        ending = unforwarded ? Ending.ofUnforwarded(status()) : super.judge(value);
        HandlerResult result = call.result;
        if (result == null
                || ending != Ending.SUCCESS
                || placement.advisedOutside()
                || !call.dispatch.rendersBody(result)) {
            return Mono.empty();
        }
        // A reactive body may be the work itself, so a failure while rendering it counts as the method's failure.
        boolean bodyIsReactive = value instanceof HttpEntity<?> entity
                && entity.getBody() != null
                && Futures.isReactive(entity.getBody().getClass());
        return call.dispatch
                .render(exchange, GuardedExchange.resultOf(result, value))
                .materialize()
                .flatMap(last -> {
                    Throwable failure = last.getThrowable();
                    if (bodyIsReactive && failure != null) {
                        return Mono.error(failure);
                    }
                    setRendering(failure == null ? new Rendering.Done(status()) : new Rendering.Failed(failure));
                    return Mono.empty();
                });
    }

    @Override
    public Ending judge(@Nullable Object value) {
        return Objects.requireNonNull(ending);
    }

    @Override
    public boolean mayActUnseen(boolean usually) {
        // Spring answers a plain method's exception before idem sees the exception.
        return call.kind == GuardedExchange.Kind.PLAIN_METHOD
                || (call.kind != GuardedExchange.Kind.FORWARDED && usually);
    }

    @Override
    public boolean onlyCopiesBytes() {
        // Method security needs the value serialized, and encryption reads the system's source of random bytes.
        return rendering() instanceof Rendering.Done
                && exchange.held().body.size() <= Spool.ALWAYS_IN_MEMORY
                && !placement.postAuthorized()
                && !context.encryptsItsResult()
                && !requestHasEnded();
    }

    @Override
    protected int status() {
        return HeldResponse.statusOf(exchange.getResponse());
    }

    @Override
    protected String ownCacheControl() {
        return cacheControl;
    }

    @Override
    protected boolean renderInside(@Nullable Object value, boolean inTransaction) {
        return call.result == null || rendering() instanceof Rendering.Done;
    }

    @Override
    protected void restoreResponse() {
        exchange.reset(call.atStart);
    }

    @Override
    protected @Nullable StoredResponse toStored(@Nullable Bytes checkedValue) {
        HeldResponse response = exchange.held();
        return response.body.size() > call.bodies.limits().resultBytes()
                ? null
                : StoredResponse.of(
                        HeldResponse.headOf(response),
                        exchange.before,
                        Closing.NONE,
                        "",
                        checkedValue,
                        response.body.toByteArray());
    }
}
