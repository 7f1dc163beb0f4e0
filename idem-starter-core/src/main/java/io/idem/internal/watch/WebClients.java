package io.idem.internal.watch;

import io.idem.internal.delivery.DeliveringConnector;
import io.idem.internal.delivery.Delivery;
import io.idem.internal.effect.EffectFrame;
import io.idem.internal.reactive.Workers;
import java.util.Optional;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.util.context.ContextView;

/** Watches a {@code WebClient}, as its innermost filter. */
record WebClients(Harmless harmless, Workers workers) {

    WebClient watch(WebClient client) {
        WebClient.Builder builder = client.mutate();
        watch(builder);
        return builder.build();
    }

    void watch(WebClient.Builder builder) {
        DeliveringConnector.install(builder);
        builder.filters(filters -> {
            filters.remove(new Filter(this));
            filters.add(new Filter(this));
        });
    }

    /** This is a type of its own, so that Spring can load the outer type without WebFlux. */
    private record Filter(WebClients clients) implements ExchangeFilterFunction {
        @Override
        public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
            return Mono.deferContextual(context -> Optional.<EffectFrame>ofNullable(
                            clients.workers.trail.frameOf(context))
                    .map(frame ->
                            clients.workers.trail.runAsPartOf(clients.exchange(frame, context, request, next), frame))
                    .orElseGet(() -> next.exchange(request)));
        }
    }

    private Mono<ClientResponse> exchange(
            EffectFrame frame, ContextView context, ClientRequest request, ExchangeFunction next) {
        WatchedRequest watched = new WatchedRequest(
                frame,
                harmless,
                request.method().name(),
                request.url().toString(),
                RequestFactories.valuesOf(request.headers()),
                ReactiveTokenForm.asksForToken(request));
        return Mono.defer(() -> watched.needsMark()
                        ? workers.run(Workers.Line.ENDING, watched::begin)
                        : Mono.<Void>fromRunnable(watched::begin))
                .then(Mono.defer(() -> next.exchange(request).doOnError(watched::failed)))
                // The context of another request reaches this request if this request's answer is the other request's
                // body.
                .contextWrite(outer -> watched.delivery()
                        .map(delivery -> outer.put(Delivery.class, delivery))
                        .orElseGet(() -> outer.delete(Delivery.class)))
                .doOnCancel(() -> watched.cancelled(Chains.isOfBlockingCall(context)))
                .map(response -> {
                    watched.answered(response.statusCode().value());
                    return response.mutate()
                            .body(body -> workers.trail.runAsPartOf(body.doOnError(watched::bodyFailed), frame))
                            .build();
                });
    }
}
