package io.idem.internal.watch;

import static io.idem.internal.reflection.PrivateMember.REST_CLIENT_FACTORY;
import static io.idem.internal.reflection.PrivateMember.REST_TEMPLATE_FACTORY;

import io.idem.internal.delivery.BlockingRequests;
import io.idem.internal.effect.EffectFrame;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/**
 * Watches {@code RestClient} and {@code RestTemplate} at their request factories. At a factory, idem sees the headers and
 * the retries of interceptors, and bodies still stream.
 */
record RequestFactories(EffectFrame.Source calls, Harmless harmless) {

    /** Marks a factory that is watched already. */
    public interface Watched extends ClientHttpRequestFactory {}

    RestClient watch(RestClient client) {
        return client.mutate().requestFactory(watch(factoryOf(client))).build();
    }

    void watch(RestClient.Builder builder) {
        builder.requestFactory(watch(factoryOf(builder.build())));
    }

    /** Returns false if the template was watched already. */
    boolean watchFactoryOf(RestTemplate template) {
        ClientHttpRequestFactory factory = (ClientHttpRequestFactory) REST_TEMPLATE_FACTORY.require(template);
        if (factory instanceof Watched) {
            return false;
        }
        // The proxy keeps the factory's class, because applications cast the factory to set its time-outs.
        Object sameType = Proxies.keepingType(
                factory,
                call -> call.getMethod().getName().equals("createRequest") ? watch(call.proceed()) : call.proceed(),
                Watched.class);
        template.setRequestFactory(sameType != null ? (ClientHttpRequestFactory) sameType : watch(factory));
        return true;
    }

    /**
     * A template can be given another factory at any time, so each request checks that the factory is watched. If the
     * factory was not, the request has been made already, and idem sees the request begin but does not see its answer.
     */
    void watch(RestTemplate template) {
        watchFactoryOf(template);
        template.getClientHttpRequestInitializers().add(request -> {
            EffectFrame frame = calls.top();
            if (frame != null && watchFactoryOf(template)) {
                begin(frame, request, false);
            }
        });
    }

    private ClientHttpRequestFactory watch(ClientHttpRequestFactory factory) {
        return factory instanceof Watched
                ? factory
                : (Watched) (uri, method) -> (ClientHttpRequest) watch(factory.createRequest(uri, method));
    }

    private Object watch(@Nullable Object created) {
        EffectFrame frame = calls.top();
        ClientHttpRequest request = (ClientHttpRequest) Objects.requireNonNull(created);
        if (frame == null) {
            return request;
        }
        TokenForm form = new TokenForm(request.getHeaders());
        return intercepting(request, call -> switch (call.getMethod().getName()) {
            case "setBody" -> {
                form.read(call.getArguments()[0]);
                yield call.proceed();
            }
            case "getBody" -> form.reading(request.getBody());
            case "execute" -> execute(request, begin(frame, request, form.asksForToken()));
            default -> call.proceed();
        });
    }

    private WatchedRequest begin(EffectFrame frame, ClientHttpRequest request, boolean asksForToken) {
        WatchedRequest watched = new WatchedRequest(
                frame,
                harmless,
                request.getMethod().name(),
                request.getURI().toString(),
                valuesOf(request.getHeaders()),
                asksForToken);
        watched.begin();
        watched.delivery().ifPresent(delivery -> BlockingRequests.sendOnce(request, delivery));
        return watched;
    }

    private static Object execute(ClientHttpRequest request, WatchedRequest watched) throws IOException {
        ClientHttpResponse response = null;
        try {
            response = request.execute();
            watched.answered(response.getStatusCode().value());
        } catch (IOException | RuntimeException e) {
            watched.failed(e);
            if (response != null) {
                response.close();
            }
            throw e;
        }
        ClientHttpResponse answer = response;
        return intercepting(
                answer,
                call -> call.getMethod().getName().equals("getBody") ? bodyOf(answer, watched) : call.proceed());
    }

    private static InputStream bodyOf(ClientHttpResponse response, WatchedRequest watched) throws IOException {
        try {
            return watched.body(response.getBody());
        } catch (IOException e) {
            watched.bodyFailed(e);
            throw e;
        }
    }

    static List<List<String>> valuesOf(HttpHeaders headers) {
        return headers.headerSet().stream().map(Map.Entry::getValue).toList();
    }

    /** The proxy has all the target's interfaces, so that a request that could stream its body still can. */
    private static Object intercepting(Object target, MethodInterceptor advice) {
        ProxyFactory proxy = new ProxyFactory(target);
        proxy.addAdvice(advice);
        return proxy.getProxy();
    }

    private static ClientHttpRequestFactory factoryOf(RestClient client) {
        return (ClientHttpRequestFactory) REST_CLIENT_FACTORY.require(client);
    }
}
