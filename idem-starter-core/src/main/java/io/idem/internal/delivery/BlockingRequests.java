package io.idem.internal.delivery;

import static io.idem.internal.reflection.PrivateMember.APACHE_REQUEST_CLIENT;
import static io.idem.internal.reflection.PrivateMember.BUFFERED_REQUEST;
import static io.idem.internal.reflection.PrivateMember.INTERCEPTING_REQUEST_FACTORY;
import static io.idem.internal.reflection.PrivateMember.JDK_REQUEST_CLIENT;
import static io.idem.internal.reflection.PrivateMember.JETTY_REQUEST;
import static io.idem.internal.reflection.PrivateMember.REACTOR_REQUEST_CLIENT;
import static io.idem.internal.reflection.PrivateMember.STREAMING_REQUEST_BODY;

import java.io.IOException;
import java.io.OutputStream;
import org.springframework.http.StreamingHttpOutputMessage.Body;
import org.springframework.http.client.ClientHttpRequest;
import org.springframework.http.client.ClientHttpRequestFactory;

/** Finds the HTTP library behind a request of {@code RestClient} or {@code RestTemplate}. */
public final class BlockingRequests {

    private static final String SPRING = "org.springframework.http.client.";

    private BlockingRequests() {}

    /** Call this before the request is executed. A request of a class that is not Spring's is left as it is. */
    public static void sendOnce(ClientHttpRequest request, Delivery delivery) {
        delivery.through(request, () -> {
            prepare(request, delivery);
            return request;
        });
    }

    private static void prepare(ClientHttpRequest request, Delivery delivery) {
        switch (request.getClass().getName()) {
            case SPRING + "HttpComponentsClientHttpRequest" ->
                APACHE_REQUEST_CLIENT.replace(request, client -> ApacheDelivery.around(client, delivery));
            case SPRING + "JdkClientHttpRequest" ->
                JDK_REQUEST_CLIENT.replace(request, client -> new JdkDelivery(client, delivery));
            case SPRING + "ReactorClientHttpRequest" ->
                REACTOR_REQUEST_CLIENT.replace(request, client -> ReactorDelivery.around(client, delivery));
            case SPRING + "JettyClientHttpRequest" -> JettyDelivery.follow(JETTY_REQUEST.require(request), delivery);
            case SPRING + "SimpleClientHttpRequest" -> followUrlConnection(request, delivery);
            case SPRING + "BufferingClientHttpRequestWrapper" ->
                prepare((ClientHttpRequest) BUFFERED_REQUEST.require(request), delivery);
            case SPRING + "InterceptingClientHttpRequest" ->
                INTERCEPTING_REQUEST_FACTORY.replace(
                        request, factory -> sendingOnce((ClientHttpRequestFactory) factory, delivery));
            default -> {}
        }
    }

    private static ClientHttpRequestFactory sendingOnce(ClientHttpRequestFactory factory, Delivery delivery) {
        return (uri, method) -> {
            ClientHttpRequest request = factory.createRequest(uri, method);
            sendOnce(request, delivery);
            return request;
        };
    }

    /**
     * Spring has {@code HttpURLConnection} stream every effect and follow no redirect, so no request is sent again.
     * Spring writes the body as soon as it has a connection, so the writing shows that the request has connected.
     */
    private static void followUrlConnection(ClientHttpRequest request, Delivery delivery) {
        if (STREAMING_REQUEST_BODY.read(request) != null) {
            STREAMING_REQUEST_BODY.replace(request, body -> new ObservedBody((Body) body, delivery));
            delivery.reportsConnections();
        }
    }

    private record ObservedBody(Body body, Delivery delivery) implements Body {

        @Override
        public void writeTo(OutputStream out) throws IOException {
            delivery.connected();
            body.writeTo(out);
        }
    }
}
