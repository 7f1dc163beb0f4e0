package io.idem.internal.aop;

import io.idem.internal.codec.StoredValues;
import io.idem.internal.work.Results;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.ResolvableType;

/** A method's {@code finishAfter}, and what the finisher needs in order to call that method. */
public final class FinishAfter {

    /** Spring MVC needs a request to make a response of these. */
    private static final List<String> NEED_A_REQUEST = List.of(
            "org.springframework.web.context.request.async.",
            "org.springframework.web.servlet.",
            "org.springframework.web.reactive.");

    /** What one route of a handler adds to the annotation. */
    public interface HandlerRoute {

        @Nullable
        SharedUnless unless();

        /** The handler's result where there is no response to render it into. */
        Results resultsWithoutRequest(String operation, StoredValues values, ApplicationContext context);
    }

    final Duration pause;
    final StoredArguments arguments;

    /** By their operations' names. It stays empty for a method that is no handler. */
    final Map<String, HandlerRoute> routes = new ConcurrentHashMap<>();

    /** @throws IllegalArgumentException with the reason, if the finisher could not call the method */
    FinishAfter(Duration pause, Signature signature, boolean handler, String callerHeader) {
        this.pause = pause;
        this.arguments = new StoredArguments(signature, handler, callerHeader);
        if (handler && needsRequest(ResolvableType.forType(signature.returnType()))) {
            throw new IllegalArgumentException(
                    "the finisher has no HTTP request, so it could not turn this method's return value into a response. Instead, put finishAfter on a service method that the controller calls");
        }
    }

    private static boolean needsRequest(ResolvableType returned) {
        Class<?> type = returned.toClass();
        return Callable.class.isAssignableFrom(type)
                || CompletionStage.class.isAssignableFrom(type)
                || NEED_A_REQUEST.stream().anyMatch(type.getName()::startsWith)
                || (type.getSimpleName().equals("ResponseEntity") && needsRequest(returned.getGeneric(0)));
    }

    public void addRoute(String operation, HandlerRoute route) {
        routes.putIfAbsent(operation, route);
    }
}
