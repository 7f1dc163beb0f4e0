package io.idem.internal.watch;

import feign.Capability;
import feign.Client;
import feign.InvocationHandlerFactory;
import feign.Request;
import feign.Response;
import io.idem.internal.delivery.FeignClients;
import io.idem.internal.effect.EffectFrame;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.core.Ordered;
import org.springframework.util.ReflectionUtils;

/** Watches Spring Cloud OpenFeign's clients, which take up every bean of this kind. It sees each try of a retryer. */
public final class FeignWatch implements Capability, Ordered {

    private final EffectFrame.Source calls;
    private final Harmless harmless;

    /** A circuit breaker takes a call to another thread, and nothing goes along but the array of its arguments. */
    private final Map<Object[], EffectFrame> frames = Collections.synchronizedMap(new WeakHashMap<>());

    public FeignWatch(EffectFrame.Source calls, Harmless harmless) {
        this.calls = calls;
        this.harmless = harmless;
    }

    @Override
    public Client enrich(Client client) {
        calls.noteThreadBoundWatcher();
        return (request, options) -> {
            EffectFrame frame = calls.top();
            return frame == null ? client.execute(request, options) : execute(frame, client, request, options);
        };
    }

    private Response execute(EffectFrame frame, Client client, Request request, Request.Options options)
            throws IOException {
        WatchedRequest watched = new WatchedRequest(
                frame,
                harmless,
                request.httpMethod().name(),
                request.url(),
                request.headers().values(),
                false);
        watched.begin();
        Client sender = watched.delivery()
                .map(delivery -> FeignClients.sendingOnce(client, delivery))
                .orElse(client);
        Response response;
        try {
            response = sender.execute(request, options);
        } catch (IOException | RuntimeException e) {
            watched.failed(e);
            throw e;
        }
        watched.answered(response.status());
        Response.Body body = response.body();
        return body == null || body.isRepeatable() || watched.isEffect()
                ? response
                : response.toBuilder()
                        .body(watched.body(body.asInputStream()), body.length())
                        .build();
    }

    /** The first capability gets the client itself, before another has wrapped it. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public InvocationHandlerFactory enrich(InvocationHandlerFactory factory) {
        return (target, methods) -> {
            Map<Method, InvocationHandlerFactory.MethodHandler> followed = new LinkedHashMap<>();
            methods.forEach((method, handler) -> followed.put(method, arguments -> {
                EffectFrame frame = arguments == null ? null : frames.get(arguments);
                return frame == null ? handler.invoke(arguments) : frame.runInside(() -> handler.invoke(arguments));
            }));
            InvocationHandler feigns = factory.create(target, followed);
            return (proxy, method, arguments) -> invoke(feigns, proxy, method, arguments);
        };
    }

    private @Nullable Object invoke(
            InvocationHandler feigns, Object proxy, Method method, Object @Nullable [] arguments) throws Throwable {
        if (arguments != null && ReflectionUtils.isEqualsMethod(method) && arguments[0] == proxy) {
            // Feign knows its own clients by their handler's class.
            return true;
        }
        EffectFrame frame = calls.top();
        if (frame == null) {
            return feigns.invoke(proxy, method, arguments);
        }
        Object[] own = arguments == null ? new Object[0] : arguments;
        frames.put(own, frame);
        return feigns.invoke(proxy, method, own);
    }
}
