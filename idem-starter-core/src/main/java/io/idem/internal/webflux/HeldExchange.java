package io.idem.internal.webflux;

import io.idem.internal.http.Head;
import java.security.Principal;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.i18n.LocaleContext;
import org.springframework.http.codec.ServerCodecConfigurer;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.http.server.reactive.ServerHttpResponseDecorator;
import org.springframework.util.MultiValueMap;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.adapter.DefaultServerWebExchange;
import org.springframework.web.server.i18n.FixedLocaleContextResolver;
import org.springframework.web.server.i18n.LocaleContextResolver;
import reactor.core.publisher.Mono;

/** The exchange that a guarded handler gets. It parses forms from the kept body, and its response can be reset. */
final class HeldExchange extends DefaultServerWebExchange {

    private static final LocaleContextResolver NO_RESOLVER = new FixedLocaleContextResolver();

    final KeptRequest request;
    final ServerWebExchange original;

    /** The response before the handler touched it. */
    final Head before;

    private final Bodies bodies;
    private volatile HeldResponse response;

    /** The response that handlers get. It follows each reset, so a handler may keep a reference to it. */
    private final ServerHttpResponse stable;

    HeldExchange(ServerWebExchange original, KeptRequest request, ServerCodecConfigurer codecs, Bodies bodies) {
        super(request, original.getResponse(), exchange -> Mono.defer(original::getSession), codecs, NO_RESOLVER);
        this.original = original;
        this.request = request;
        this.bodies = bodies;
        this.before = HeldResponse.headOf(original.getResponse());
        this.response = new HeldResponse(original.getResponse(), before, bodies);
        this.stable = new ServerHttpResponseDecorator(response) {
            @Override
            public ServerHttpResponse getDelegate() {
                return response;
            }
        };
    }

    /** Discards all that has been written, and starts a new response with this status and these headers. */
    HeldResponse reset(Head head) {
        bodies.clear(response.body);
        response = new HeldResponse(original.getResponse(), head, bodies);
        return response;
    }

    Mono<Void> close() {
        request.drop();
        bodies.clear(response.body);
        return request.isKept() && request.isMultipart() ? super.cleanupMultipart() : Mono.empty();
    }

    HeldResponse held() {
        return response;
    }

    @Override
    public ServerHttpResponse getResponse() {
        return stable;
    }

    @Override
    public Mono<MultiValueMap<String, String>> getFormData() {
        return request.isKept() ? super.getFormData() : original.getFormData();
    }

    @Override
    public Mono<MultiValueMap<String, org.springframework.http.codec.multipart.Part>> getMultipartData() {
        return request.isKept() ? super.getMultipartData() : original.getMultipartData();
    }

    @Override
    public Map<String, Object> getAttributes() {
        return original.getAttributes();
    }

    @Override
    public <T extends Principal> Mono<T> getPrincipal() {
        return original.getPrincipal();
    }

    @Override
    public LocaleContext getLocaleContext() {
        return original.getLocaleContext();
    }

    @Override
    public @Nullable ApplicationContext getApplicationContext() {
        return original.getApplicationContext();
    }

    @Override
    public String transformUrl(String url) {
        return original.transformUrl(url);
    }

    @Override
    public void addUrlTransformer(Function<String, String> transformer) {
        original.addUrlTransformer(transformer);
    }

    /** Does not ask the original exchange, because the superclass's constructor calls this before that field is set. */
    @Override
    public String getLogPrefix() {
        return "[" + getRequest().getId() + "] ";
    }
}
