package io.idem.internal.webflux;

import io.idem.IdempotencyException;
import io.idem.IdempotencyException.ResultNotKept;
import io.idem.internal.aop.Guard;
import io.idem.internal.aop.HttpCall;
import io.idem.internal.aop.Placement;
import io.idem.internal.http.CallState;
import io.idem.internal.http.Forms;
import io.idem.internal.http.HandlerValues;
import io.idem.internal.http.RequestOnRoute;
import io.idem.internal.http.Spool;
import io.idem.internal.reactive.ReactiveReturnType;
import io.idem.internal.reactive.Shield;
import io.idem.internal.reactive.Workers;
import io.idem.internal.work.Results;
import io.idem.spi.Bytes;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.ErrorResponse;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.reactive.HandlerResult;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerRequest;
import org.springframework.web.server.ServerWebInputException;
import reactor.core.publisher.Mono;

/** One request to a guarded handler, from the moment the handler is chosen until the response is sent. */
final class GuardedExchange implements HttpCall {

    /** The kind of handler, which decides where the guard stands. */
    enum Kind {
        /** A controller's reactive method. The guard is advice in the controller's proxy. */
        ADVISED,
        /** A controller's method without idem's advice. The guard surrounds the method and the rendering. */
        PLAIN_METHOD,
        /** A handler function, or any other handler. The guard surrounds it and the rendering. */
        FUNCTIONAL,
        /** A route of Spring Cloud Gateway. The guard surrounds the exchange with the back end. */
        FORWARDED
    }

    final HeldExchange exchange;
    final Kind kind;
    final Guard guard;
    private final GuardingAdapter adapter;
    private final Dispatch dispatch;
    private final Object handler;
    private final Terms terms;
    private final List<RequestOnRoute> routes;
    private final Supplier<Bytes> fingerprint;
    private volatile @Nullable String key;
    private volatile @Nullable HandlerResult result;
    private volatile @Nullable WebFluxCall call;
    private volatile @Nullable Throwable failure;

    GuardedExchange(
            GuardingAdapter adapter, HeldExchange exchange, Object handler, Kind kind, Guard guard, Terms terms) {
        this.adapter = adapter;
        this.dispatch = adapter.dispatch();
        this.exchange = exchange;
        this.handler = handler;
        this.kind = kind;
        this.guard = guard;
        this.terms = terms;
        this.routes = RequestOnRoute.all(
                exchange.request,
                handler instanceof HandlerMethod method ? adapter.routes().of(method) : Set.of());
        this.fingerprint = SingletonSupplier.of(routes.get(0)::fingerprintAsReceived);
    }

    /**
     * Handles the request, settles the record, and only then sends the response. In that order, a client that has seen
     * the response can always have it replayed.
     */
    Mono<Void> run() {
        Shield shield = adapter.calls().engine().shield();
        Mono<Void> answered = receive()
                .then(shield.limit(Shield.untilDropped(Mono.defer(this::handle))))
                .onErrorResume(this::answerFailure)
                .onErrorResume(escaped -> settle(false).then(Mono.error(escaped)))
                .then(settle(true))
                .then(Shield.untilDeserted(Mono.defer(() -> exchange.held().send(exchange.before)), Mono::empty));
        return shield.around(answered.doFinally(signal -> exchange.close().subscribe()), false)
                .onErrorResume(
                        escaped -> dispatch.isUnhandledRefusal(exchange, handler, escaped),
                        refusal -> adapter.refusals().handle(exchange.original, refusal));
    }

    /** Reads the body and the key. No work has begun yet, so the reading simply stops if the client leaves. */
    private Mono<Void> receive() {
        KeptRequest request = exchange.request;
        Mono<Void> body = guard.fingerprintsRequest() || (guard.takesClientKey() && request.mayHaveFields())
                ? Shield.untilDeserted(
                        request.keep(exchange), () -> Mono.error(new ServerWebInputException("The client has left")))
                : Mono.empty();
        return guard.takesClientKey() ? body.then(Mono.defer(this::readKey)) : body;
    }

    /** A key may be a field of a large form, whose body is then read from a file. */
    private Mono<Void> readKey() {
        KeptRequest request = exchange.request;
        Runnable reading = () -> key = Forms.clientKey(
                ExchangeRequest.valuesOf(exchange, terms.header()),
                request.contentType(),
                request::parameters,
                request.query());
        return request.mayHaveFields() && request.body().size() > Spool.ALWAYS_IN_MEMORY
                ? workers().run(Workers.Line.STARTING, reading)
                : Mono.fromRunnable(reading);
    }

    private Mono<Void> handle() {
        // A handler function gets the request that its router has stored, so that request must use the held exchange.
        exchange.getAttributes()
                .computeIfPresent(
                        RouterFunctions.REQUEST_ATTRIBUTE,
                        (name, routed) -> ServerRequest.create(exchange, ((ServerRequest) routed).messageReaders()));
        Mono<HandlerResult> invoked = dispatch.invoke(exchange, handler).doOnNext(own -> result = own);
        if (kind != Kind.ADVISED) {
            return adapter.calls()
                    .runWhole(guard, this, () -> invoked.flatMap(own -> dispatch.render(exchange, own)))
                    .then(Mono.defer(this::replay));
        }
        return invoked.flatMap(this::renderUnlessAnswered).then(Mono.defer(this::afterSpring));
    }

    /** Subscribes to the method's publisher here, because only its end shows whether there is a value to render. */
    private Mono<Void> renderUnlessAnswered(HandlerResult own) {
        if (!isOwn(own)) {
            return dispatch.render(exchange, own);
        }
        ReactiveReturnType returnType = ReactiveReturnType.of(
                Objects.requireNonNull(own.getReturnValue()).getClass());
        return returnType.gather(own.getReturnValue()).singleOptional().flatMap(value -> {
            WebFluxCall current = call;
            return current != null && current.state.isAnswered()
                    ? current.confirmAnswer()
                    : dispatch.render(exchange, resultOf(own, value.orElse(null)));
        });
    }

    private boolean isOwn(HandlerResult own) {
        return own.getHandler() instanceof HandlerMethod method
                && method.getMethod().equals(((HandlerMethod) handler).getMethod());
    }

    /**
     * Returns the value of a handler that has no advice. An exception handler's value does not count, because that
     * value cannot show that the method did nothing before it threw.
     */
    @Nullable
    Object returnedValue() {
        HandlerResult own = result;
        return own == null || (kind == Kind.PLAIN_METHOD && !isOwn(own)) ? null : ReturnedValues.of(own);
    }

    static HandlerResult resultOf(HandlerResult own, @Nullable Object value) {
        ReactiveReturnType returnType = ReactiveReturnType.of(
                Objects.requireNonNull(own.getReturnValue()).getClass());
        return new HandlerResult(
                own.getHandler(),
                returnType.write(returnType.elementsOf(Mono.justOrEmpty(value))),
                own.getReturnTypeSource(),
                own.getBindingContext());
    }

    /**
     * Corrects the response that Spring has written. Spring gives some failures to the application's exception handlers
     * before idem sees them, so a refusal or a repeat may have been answered wrongly.
     */
    private Mono<Void> afterSpring() {
        Throwable handled = failure;
        if (handled != null && dispatch.isUnhandledRefusal(exchange, handler, handled)) {
            return Mono.error(handled);
        }
        return call == null && HeldResponse.statusOf(exchange.getResponse()) == 400 ? refuseUnboundRepeat() : replay();
    }

    /**
     * Refuses a repeat whose arguments can no longer be bound. The call is done, and a binding error would tell the
     * client that it is not. A replay is not possible, because method security would need the arguments.
     */
    private Mono<Void> refuseUnboundRepeat() {
        return guard.needsArgumentsForItsIdentity()
                ? Mono.empty()
                : adapter.calls()
                        .hasAnswerFor(guard, this)
                        .flatMap(repeat -> repeat ? Mono.error(new ResultNotKept()) : Mono.empty());
    }

    private Mono<Void> replay() {
        WebFluxCall current = call;
        return current == null ? Mono.empty() : current.writeReplay();
    }

    private Mono<Void> answerFailure(Throwable thrown) {
        WebFluxCall current = call;
        if (current != null && current.state.replaySurvivesFailure()) {
            return current.writeReplay();
        }
        if (current == null
                && kind == Kind.ADVISED
                && thrown instanceof ErrorResponse error
                && error.getStatusCode().value() == 400
                && failure == null) {
            failure = thrown;
            return refuseUnboundRepeat().then(Mono.error(thrown));
        }
        failed(thrown);
        if (dispatch.isUnhandledRefusal(exchange, handler, thrown)) {
            return Mono.error(thrown);
        }
        HandlerResult own = result;
        Mono<Void> handled = own != null || kind != Kind.ADVISED || current == null
                ? dispatch.handleFailure(exchange, own == null ? null : own.getExceptionHandler(), thrown)
                : Mono.error(thrown);
        // An exception with a 4xx status is a response that may have to be stored, so its page is rendered here.
        return handled.onErrorResume(
                left -> current != null
                        && current.state.hasRun()
                        && left instanceof ErrorResponse error
                        && error.getStatusCode().is4xxClientError(),
                left -> dispatch.renderErrorPage(exchange, left));
    }

    @Override
    public void failed(Throwable thrown) {
        failure = thrown;
        WebFluxCall current = call;
        if (current != null) {
            current.state.failed(dispatch.kindOf(exchange, handler, thrown));
        }
        if (exchange.getResponse().isCommitted()) {
            exchange.reset(exchange.before);
        }
        ClientHeaders.setRetryAfter(thrown, exchange);
    }

    private Mono<Void> settle(boolean answered) {
        return Mono.defer(() -> {
            WebFluxCall current = call;
            if (current == null) {
                return Mono.empty();
            }
            return workers().call(current.state.awaitsFinalOutcome() ? Workers.Line.ENDING : null, () -> {
                current.state.end(answered);
                IdempotencyException refusal = current.state.refusalInPlaceOfAnswer();
                if (refusal != null) {
                    throw refusal;
                }
                return null;
            });
        });
    }

    private Workers workers() {
        return adapter.calls().engine().workers();
    }

    @Override
    public Terms terms() {
        return terms;
    }

    @Override
    public List<RequestOnRoute> routes() {
        return routes;
    }

    @Override
    public @Nullable String clientKey() {
        return key;
    }

    @Override
    public Bytes fingerprint() {
        return fingerprint.get();
    }

    @Override
    public @Nullable Exception bindingFailure() {
        return null;
    }

    @Override
    public Results results(String operation, Placement placement, Object proxy) {
        WebFluxCall earlier = call;
        if (earlier != null) {
            // Retry advice outside idem's advice has subscribed a second time in this request.
            earlier.state.dropAttempt();
        }
        HandlerMethod method = kind == Kind.ADVISED ? (HandlerMethod) handler : null;
        HandlerValues values = new HandlerValues(adapter.calls().calls().values(), operation, method, guard.signature);
        WebFluxCall next = new WebFluxCall(
                new CallState(values, placement, proxy), this, kind == Kind.ADVISED ? result : null, adapter);
        failure = null;
        call = next;
        return next;
    }
}
