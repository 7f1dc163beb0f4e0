package io.idem.internal.webflux;

import io.idem.internal.http.Head;
import io.idem.internal.http.Spool;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.AbstractServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponse;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * A response that sends nothing to the client until {@link #send}. It can still be written after the client has left.
 */
final class HeldResponse extends AbstractServerHttpResponse {

    private final ServerHttpResponse real;
    private final Bodies bodies;
    final Spool body;

    HeldResponse(ServerHttpResponse real, Head head, Bodies bodies) {
        super(real.bufferFactory());
        this.real = real;
        this.bodies = bodies;
        this.body = bodies.newSpool();
        setStatusCode(HttpStatusCode.valueOf(head.status()));
        head.headers().forEach(getHeaders()::addAll);
    }

    static int statusOf(ServerHttpResponse response) {
        return Objects.requireNonNullElse(response.getStatusCode(), HttpStatus.OK)
                .value();
    }

    static Head headOf(ServerHttpResponse response) {
        Head head = Head.empty(statusOf(response));
        response.getHeaders().forEach((name, values) -> head.headers().put(name, List.copyOf(values)));
        return head;
    }

    /**
     * Sends the response. Only the headers that have changed since {@code before} are copied, because filters may have
     * changed the real response's headers in the meantime.
     */
    Mono<Void> send(Head before) {
        Head own = headOf(this);
        Map<String, List<String>> headers = headOf(real).headers();
        headers.keySet()
                .removeIf(name ->
                        before.headers().containsKey(name) && !own.headers().containsKey(name));
        own.headers().forEach((name, values) -> {
            if (!values.equals(before.headers().get(name))) {
                headers.put(name, values);
            }
        });
        real.setStatusCode(HttpStatusCode.valueOf(own.status()));
        real.getHeaders().clear();
        headers.forEach(real.getHeaders()::addAll);
        getCookies().values().forEach(cookies -> cookies.forEach(real::addCookie));
        return body.size() == 0 ? real.setComplete() : real.writeWith(bodies.read(body, real.bufferFactory()));
    }

    @Override
    protected Mono<Void> writeWithInternal(Publisher<? extends DataBuffer> pieces) {
        return bodies.write(pieces, body, Long.MAX_VALUE);
    }

    @Override
    protected Mono<Void> writeAndFlushWithInternal(Publisher<? extends Publisher<? extends DataBuffer>> groups) {
        return writeWithInternal(Flux.from(groups).concatMap(Flux::from));
    }

    @Override
    @SuppressWarnings("TypeParameterUnusedInFormals") // Spring's signature.
    public <T> T getNativeResponse() {
        throw new IllegalStateException(
                "idem holds the response of a guarded method back, so the method cannot write to the server's own response");
    }

    @Override
    protected void applyStatusCode() {}

    @Override
    protected void applyHeaders() {}

    @Override
    protected void applyCookies() {}
}
