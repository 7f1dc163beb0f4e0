package io.idem.internal.watch;

import io.idem.internal.blocking.CallStack;
import io.idem.internal.blocking.Frame;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.util.ObjectUtils;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/** Watches a {@code WebClient}, as its innermost filter, and follows a call along the chain that it subscribes to. */
record WebClients(CallStack calls, Harmless harmless) {

    WebClient watch(WebClient client) {
        WebClient.Builder builder = client.mutate();
        watch(builder);
        return builder.build();
    }

    void watch(WebClient.Builder builder) {
        builder.filters(filters -> {
            filters.remove(new Filter(this));
            filters.add(new Filter(this));
        });
    }

    /**
     * After {@code flatMap} or a delayed retry, a chain goes on on another thread, so the call travels in its context.
     * Reactor's hook is the whole JVM's, and leaves alone what is subscribed to outside a guarded call.
     */
    void followChains() {
        Hooks.onLastOperator(hookName(), publisher -> {
            Frame frame = calls.top();
            return frame == null
                    ? publisher
                    : withContext(publisher, context -> context.hasKey(calls) ? context : context.put(calls, frame));
        });
    }

    void stopFollowing() {
        Hooks.resetOnLastOperator(hookName());
    }

    /** A {@code Mono} or {@code Flux} does its work after the method that made it has returned. */
    @Nullable
    Object harmlessIfDeferred(@Nullable Object returned) {
        return returned instanceof Publisher<?> publisher
                ? withContext(
                        publisher,
                        context -> context.<Frame>getOrEmpty(calls)
                                .map(frame -> context.put(calls, frame.harmless()))
                                .orElse(context))
                : returned;
    }

    /** A type of its own, so that Spring can load the outer one without WebFlux. */
    private record Filter(WebClients clients) implements ExchangeFilterFunction {
        @Override
        public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
            return Mono.deferContextual(context -> context.<Frame>getOrEmpty(clients.calls)
                    .map(frame -> clients.exchange(frame, request, next))
                    .orElseGet(() -> next.exchange(request)));
        }
    }

    private Mono<ClientResponse> exchange(Frame frame, ClientRequest request, ExchangeFunction next) {
        WatchedRequest watched = new WatchedRequest(
                frame,
                harmless,
                request.method().name(),
                request.url().toString(),
                RequestFactories.valuesOf(request.headers()));
        Mono<Void> begin = Mono.fromRunnable(watched::begin);
        return (watched.mayBlock() && Schedulers.isInNonBlockingThread()
                        ? begin.subscribeOn(Schedulers.boundedElastic())
                        : begin)
                .then(Mono.defer(() -> next.exchange(request).doOnError(watched::failed)))
                .doOnCancel(watched::cancelled)
                .map(response -> {
                    watched.answered(response.statusCode().value());
                    return response.mutate()
                            .body(body -> body.doOnError(watched::bodyFailed))
                            .build();
                });
    }

    private static <T> Publisher<T> withContext(Publisher<T> publisher, Function<Context, Context> change) {
        if (publisher instanceof Mono<T> mono) {
            return mono.contextWrite(change);
        }
        return publisher instanceof Flux<T> flux ? flux.contextWrite(change) : publisher;
    }

    private String hookName() {
        return ObjectUtils.identityToString(calls);
    }
}
