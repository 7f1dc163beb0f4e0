package io.idem.internal.delivery;

import static io.idem.internal.reflection.PrivateMember.APACHE_REQUEST_CONTEXT;
import static io.idem.internal.reflection.PrivateMember.EXCHANGE_CONNECTOR;
import static io.idem.internal.reflection.PrivateMember.JDK_CONNECTOR_CLIENT;
import static io.idem.internal.reflection.PrivateMember.WEB_CLIENT_EXCHANGE;

import io.idem.internal.rules.TypeNames;
import java.net.URI;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.reactive.ClientHttpConnector;
import org.springframework.http.client.reactive.ClientHttpRequest;
import org.springframework.http.client.reactive.ClientHttpRequestDecorator;
import org.springframework.http.client.reactive.ClientHttpResponse;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** Stands before a {@code WebClient}'s connector, and acts on the requests that have a {@link Delivery} in their context. */
public final class DeliveringConnector implements ClientHttpConnector {

    private static final String SPRING = "org.springframework.http.client.reactive.";

    private final ClientHttpConnector connector;

    private DeliveringConnector(ClientHttpConnector connector) {
        this.connector = connector;
    }

    /** Wraps the builder's connector. A builder with the application's own exchange function has no connector to wrap. */
    public static void install(WebClient.Builder builder) {
        WebClient client = builder.build();
        if (AopUtils.isAopProxy(client)) {
            // The builder is watched already, and installs this connector in every client that it builds.
            return;
        }
        Object exchange = WEB_CLIENT_EXCHANGE.require(client);
        if (TypeNames.isA(exchange, EXCHANGE_CONNECTOR.className())
                && EXCHANGE_CONNECTOR.require(exchange) instanceof ClientHttpConnector connector
                && !(connector instanceof DeliveringConnector)) {
            builder.clientConnector(new DeliveringConnector(connector));
        }
    }

    @Override
    public Mono<ClientHttpResponse> connect(
            HttpMethod method, URI uri, Function<? super ClientHttpRequest, Mono<Void>> write) {
        return Mono.deferContextual(context -> context.<Delivery>getOrEmpty(Delivery.class)
                .map(this::sendingOnce)
                .orElse(connector)
                .connect(method, uri, write));
    }

    private ClientHttpConnector sendingOnce(Delivery delivery) {
        if (TypeNames.isA(connector, SPRING + "ReactorClientHttpConnector")) {
            return preparing(delivery, request -> {
                ReactorDelivery.follow(request.getNativeRequest(), delivery);
                return request;
            });
        }
        if (TypeNames.isA(connector, SPRING + "JettyClientHttpConnector")) {
            return preparing(delivery, request -> {
                JettyDelivery.follow(request.getNativeRequest(), delivery);
                return request;
            });
        }
        if (TypeNames.isA(connector, SPRING + "JdkClientHttpConnector")) {
            return delivery.through(
                    connector,
                    () -> JDK_CONNECTOR_CLIENT.replaceInCopy(connector, client -> new JdkDelivery(client, delivery)));
        }
        return TypeNames.isA(connector, SPRING + "HttpComponentsClientHttpConnector") ? onApache(delivery) : connector;
    }

    private ClientHttpConnector preparing(Delivery delivery, Function<ClientHttpRequest, ClientHttpRequest> prepare) {
        return (method, uri, write) -> connector.connect(
                method, uri, request -> write.apply(delivery.through(request, () -> prepare.apply(request))));
    }

    /** Apache lists the redirects that it has followed in the request's context. */
    private ClientHttpConnector onApache(Delivery delivery) {
        return (method, uri, write) -> {
            AtomicReference<@Nullable Object> context = new AtomicReference<>();
            ClientHttpConnector withBody = preparing(delivery, request -> {
                context.set(APACHE_REQUEST_CONTEXT.require(request));
                return new AlwaysWithBody(request);
            });
            Runnable noteRedirects = () -> Optional.ofNullable(context.get())
                    .ifPresent(found -> ApacheDelivery.noteRedirects(found, delivery));
            return withBody.connect(method, uri, write)
                    .doOnNext(response -> noteRedirects.run())
                    .doOnError(failure -> noteRedirects.run());
        };
    }

    /** Apache cannot send a {@code WebClient}'s body twice, so an empty body stops Apache from retrying the request. */
    private static final class AlwaysWithBody extends ClientHttpRequestDecorator {

        AlwaysWithBody(ClientHttpRequest request) {
            super(request);
        }

        @Override
        public Mono<Void> setComplete() {
            if (isCommitted()) {
                return super.setComplete();
            }
            getHeaders().setContentLength(0);
            return writeWith(Mono.empty());
        }
    }
}
