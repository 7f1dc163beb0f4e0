package io.idem.internal.webflux;

import io.idem.internal.aop.Guard;
import io.idem.internal.aop.HttpCall;
import io.idem.internal.aop.ReactiveRequest;
import io.idem.internal.http.ClientHeader;
import io.idem.internal.http.Forms;
import io.idem.internal.http.SurroundingRequest;
import io.idem.internal.key.Caller;
import io.idem.internal.key.ClientKey;
import io.idem.internal.key.RequestFacts;
import java.net.InetSocketAddress;
import java.security.Principal;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpCookie;
import org.springframework.http.HttpHeaders;
import org.springframework.web.reactive.function.server.ServerRequest;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;

/** What a WebFlux request says about its sender. */
record ExchangeRequest(
        ExchangeRequests exchangeRequests,
        ServerWebExchange exchange,
        @Nullable GuardedExchange guarded,
        @Nullable String nextSession)
        implements ReactiveRequest {

    /**
     * Matches what may identify a caller to a gateway's back end, whose sign-in idem does not know: any cookie, and any
     * header with a name like these.
     */
    private static final Pattern CREDENTIAL =
            Pattern.compile("cookie .*|.*(sess|auth|token|jwt|key|secret|user|identity|account|tenant|client.?id).*");

    /**
     * Matches analytics, load balancer and forgery tokens. They say nothing about the caller, and may change on a
     * retry.
     */
    private static final Pattern NOT_A_CREDENTIAL = Pattern.compile(
            "cookie (_ga|_gid|_gcl|_fbp|_hj|__utm|__cf|_dd|awsalb).*|.*[cx]srf.*|user-agent|idempotency-key");

    @Override
    public @Nullable HttpCall dispatchedTo(Guard guard) {
        return guarded != null && guarded.guard == guard ? guarded : null;
    }

    @Override
    public Mono<Principal> principal() {
        return exchange.getPrincipal();
    }

    @Override
    public Mono<ReactiveRequest> withNextSession() {
        return exchange.getSession()
                .map(session -> new ExchangeRequest(
                        exchangeRequests, exchange, guarded, session.isStarted() ? session.getId() : null));
    }

    @Override
    public Mono<HttpCall.Surrounding> surrounding() {
        String header = exchangeRequests.handlers().header();
        // The fields are missing if the handler has read the form's bytes itself.
        return exchange.getFormData()
                .onErrorComplete()
                .mapNotNull(form -> form.get(Forms.KEY_FIELD))
                .defaultIfEmpty(List.of())
                .map(fields -> new SurroundingRequest(
                        header,
                        () -> ClientKey.of(Stream.concat(
                                        valuesOf(exchange, header).stream(),
                                        fields.stream().filter(Objects::nonNull))
                                .toList()),
                        exchange.getAttributes()::get,
                        exchange.getAttributes()::put,
                        () -> {
                            // If the handler is guarded itself, it is running for the first time, so its response is no
                            // replay.
                            if (guarded == null) {
                                ClientHeaders.set(ClientHeader.REPLAYED, exchange);
                            }
                        }));
    }

    /** Through {@code ServerRequest}, because Spring 6 and Spring 7 differ in {@code HttpHeaders.get}. */
    static List<String> valuesOf(ServerWebExchange exchange, String header) {
        return ServerRequest.create(exchange, List.of()).headers().header(header);
    }

    @Override
    public RequestFacts facts(@Nullable Principal principal) {
        return new RequestFacts() {
            @Override
            public @Nullable Principal principal() {
                return principal;
            }

            @Override
            public @Nullable String header(String name) {
                return exchange.getRequest().getHeaders().getFirst(name) == null
                        ? null
                        : String.join(",", valuesOf(exchange, name));
            }

            @Override
            public String address() {
                InetSocketAddress remote = exchange.getRequest().getRemoteAddress();
                return remote == null
                        ? ""
                        : remote.getAddress() == null
                                ? remote.getHostString()
                                : remote.getAddress().getHostAddress();
            }

            @Override
            public Caller unidentified() {
                String session = guarded != null && guarded.kind == GuardedExchange.Kind.FORWARDED
                        ? credentialsOfBackEnd()
                        : exchangeRequests.sessionSentWith(exchange);
                return Caller.unidentified(header(HttpHeaders.AUTHORIZATION), session, nextSession, address());
            }
        };
    }

    private @Nullable String credentialsOfBackEnd() {
        Map<String, Object> found = new TreeMap<>();
        exchange.getRequest()
                .getCookies()
                .forEach((name, cookies) -> found.put(
                        "cookie " + name.toLowerCase(Locale.ROOT),
                        cookies.stream().map(HttpCookie::getValue).toList()));
        exchange.getRequest().getHeaders().forEach((name, values) -> found.put(name.toLowerCase(Locale.ROOT), values));
        found.keySet()
                .removeIf(name -> !CREDENTIAL.matcher(name).matches()
                        || NOT_A_CREDENTIAL.matcher(name).matches());
        return found.isEmpty() ? null : found.toString();
    }
}
