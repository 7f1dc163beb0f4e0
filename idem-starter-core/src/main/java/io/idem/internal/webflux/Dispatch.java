package io.idem.internal.webflux;

import io.idem.IdempotencyException;
import io.idem.internal.http.ExceptionHandlers;
import io.idem.internal.rules.Ending;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.context.ApplicationContext;
import org.springframework.http.MediaType;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.DispatchExceptionHandler;
import org.springframework.web.reactive.HandlerAdapter;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.HandlerResultHandler;
import org.springframework.web.reactive.accept.HeaderContentTypeResolver;
import org.springframework.web.reactive.result.method.annotation.AbstractMessageWriterResultHandler;
import org.springframework.web.server.NotAcceptableStatusException;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebExceptionHandler;
import reactor.core.publisher.Mono;

/** Invokes a handler and renders its result as Spring's dispatcher would, for a response that idem holds. */
public final class Dispatch implements SmartInitializingSingleton {

    private final ApplicationContext context;

    // These beans are looked up at the end of start-up. Earlier is impossible, because idem's own beans are among them.
    // Later is too late, because an event loop must not wait for a bean.
    private volatile List<HandlerAdapter> adapters = List.of();
    private volatile List<HandlerResultHandler> renderers = List.of();
    private volatile List<WebExceptionHandler> errorPages = List.of();
    private volatile ExceptionHandlers exceptionHandlers = new ExceptionHandlers(Map.of());
    private volatile @Nullable ServerCodecConfigurer codecs;

    public Dispatch(ApplicationContext context) {
        this.context = context;
    }

    @Override
    public void afterSingletonsInstantiated() {
        adapters = context.getBeanProvider(HandlerAdapter.class)
                .orderedStream()
                .filter(adapter -> !(adapter instanceof GuardingAdapter))
                .toList();
        renderers = context.getBeanProvider(HandlerResultHandler.class)
                .orderedStream()
                .toList();
        errorPages = context.getBeanProvider(WebExceptionHandler.class)
                .orderedStream()
                .toList();
        exceptionHandlers = ExceptionHandlers.in(context);
        codecs = context.getBeanProvider(ServerCodecConfigurer.class).getIfUnique(ServerCodecConfigurer::create);
    }

    ServerCodecConfigurer codecs() {
        return Objects.requireNonNull(codecs);
    }

    @Nullable
    HandlerAdapter adapterOf(Object handler) {
        for (HandlerAdapter adapter : adapters) {
            if (adapter.supports(handler)) {
                return adapter;
            }
        }
        return null;
    }

    Mono<HandlerResult> invoke(ServerWebExchange exchange, Object handler) {
        return Mono.defer(() -> Objects.requireNonNull(adapterOf(handler)).handle(exchange, handler));
    }

    Mono<Void> render(ServerWebExchange exchange, HandlerResult result) {
        return Mono.defer(() -> rendererOf(result).handleResult(exchange, result));
    }

    /**
     * Returns false for a view. A view cannot be rendered early, because the handler may still be filling the model.
     */
    boolean rendersBody(HandlerResult result) {
        return rendererOf(result) instanceof AbstractMessageWriterResultHandler;
    }

    private HandlerResultHandler rendererOf(HandlerResult result) {
        return renderers.stream()
                .filter(renderer -> renderer.supports(result))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("No HandlerResultHandler for " + result.getReturnValue()));
    }

    /**
     * Renders the response of the application's {@code @ExceptionHandler}, or passes the failure on if there is none.
     */
    Mono<Void> handleFailure(ServerWebExchange exchange, @Nullable DispatchExceptionHandler own, Throwable failure) {
        DispatchExceptionHandler handler = own != null
                ? own
                : adapters.stream()
                        .filter(DispatchExceptionHandler.class::isInstance)
                        .map(DispatchExceptionHandler.class::cast)
                        .findFirst()
                        .orElse(null);
        return handler == null
                ? Mono.error(failure)
                : handler.handleError(exchange, failure).flatMap(result -> render(exchange, result));
    }

    /** Renders the response that the server would give to a failure that no filter handles. */
    Mono<Void> renderErrorPage(ServerWebExchange exchange, Throwable failure) {
        Mono<Void> page = Mono.error(failure);
        for (WebExceptionHandler handler : errorPages) {
            page = page.onErrorResume(left -> handler.handle(exchange, left));
        }
        return page;
    }

    Ending.Handler kindOf(ServerWebExchange exchange, Object handler, Throwable failure) {
        return exceptionHandlers.kindOf(
                handler instanceof HandlerMethod method ? method : null, failure, accepted(exchange));
    }

    /** Returns whether the failure is a refusal that none of the application's exception handlers names. */
    boolean isUnhandledRefusal(ServerWebExchange exchange, Object handler, Throwable failure) {
        return IdempotencyException.in(failure)
                .filter(refusal -> exceptionHandlers
                        .forRefusal(
                                handler instanceof HandlerMethod method ? method : null, refusal, accepted(exchange))
                        .isEmpty())
                .isPresent();
    }

    private static List<MediaType> accepted(ServerWebExchange exchange) {
        try {
            return new HeaderContentTypeResolver().resolveMediaTypes(exchange);
        } catch (NotAcceptableStatusException e) {
            return List.of(MediaType.ALL);
        }
    }
}
