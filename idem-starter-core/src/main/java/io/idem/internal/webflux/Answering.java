package io.idem.internal.webflux;

import java.util.Objects;
import org.springframework.core.MethodParameter;
import org.springframework.core.Ordered;
import org.springframework.util.ClassUtils;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.HandlerResultHandler;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/**
 * Writes the responses that {@link GuardingAdapter} has prepared. They are written as a handler's result, so that their
 * failures do not go to the exception handlers a second time.
 */
public final class Answering implements HandlerResultHandler, Ordered {

    private static final MethodParameter TYPE = new MethodParameter(ClassUtils.getMethod(Answer.class, "writing"), -1);

    private record Answer(Mono<Void> writing) {}

    static HandlerResult resultOf(Object handler, Mono<Void> writing) {
        return new HandlerResult(handler, new Answer(writing), TYPE);
    }

    @Override
    public boolean supports(HandlerResult result) {
        return result.getReturnValue() instanceof Answer;
    }

    @Override
    public Mono<Void> handleResult(ServerWebExchange exchange, HandlerResult result) {
        return ((Answer) Objects.requireNonNull(result.getReturnValue())).writing();
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }
}
