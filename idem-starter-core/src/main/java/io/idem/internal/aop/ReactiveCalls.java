package io.idem.internal.aop;

import io.idem.internal.engine.Engine;
import io.idem.internal.engine.Flavour;
import io.idem.internal.engine.GuardedCall;
import io.idem.internal.engine.ReactiveEngine;
import io.idem.internal.engine.ReactiveRecovery;
import io.idem.internal.engine.Workers;
import io.idem.internal.reactive.Origins;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.aop.support.AopUtils;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Turns each subscription to a reactive guarded method into a call for the engine. */
public record ReactiveCalls(ReactiveEngine engine, GuardedCalls calls, Origins origins) {

    static final String BLOCKING_TRANSACTION =
            "it is reactive, but its transaction manager is not, so its transaction would end before its work"
                    + " begins; use R2DBC's manager, or move the transaction to a blocking method of another bean";

    private static final GuardedCall.Gate OPEN = GuardedCall.Body::run;

    /** One method's arguments, and the way to it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Invoked(
            Guard guard,
            Placement placement,
            @Nullable Object[] arguments,
            GuardedCall.Advice advice,
            @Nullable ReactiveRecovery recovery,
            Object proxy) {}

    Object run(Guard guard, Placement placement, ProxyMethodInvocation invocation) {
        Flavour flavour = Flavour.of(guard.signature.reactiveType());
        // Spring MVC's request is known by its thread.
        HttpCall servlets = guard.handler
                ? calls.requests().map(source -> source.dispatchedTo(guard)).orElse(null)
                : null;
        Invoked invoked = new Invoked(
                guard,
                placement,
                invocation.getArguments(),
                gate -> invocation.invocableClone().proceed(),
                guard.recover == null ? null : recovery(guard.signature, guard.recover, invocation),
                invocation.getProxy());
        return flavour.write(origins.arrival(guard.takesKeyFromCurrentRequest()).flatMapMany(arrival -> {
            HttpCall http = servlets != null || arrival.scene() == null
                    ? servlets
                    : arrival.scene().dispatchedTo(guard);
            Mono<Engine.Answer> call = call(invoked, flavour, http, arrival);
            return call == null
                    ? unguarded(invoked, flavour)
                    : flavour.read(flavour.spread(call.doOnNext(answer -> {
                                if (answer.replayed()) {
                                    BreakerBypass.noteReplay(invocation);
                                }
                            })
                            .mapNotNull(Engine.Answer::value)));
        }));
    }

    /** Guards all that handles a request, as a path rule does where there is no method to advise. */
    public Mono<Void> runWhole(Guard guard, HttpCall http, Supplier<Mono<Void>> work) {
        Invoked invoked = new Invoked(
                guard, new Placement(false, false, false), new Object[0], gate -> gate.pass(work::get), null, guard);
        return origins.arrival(false).flatMap(arrival -> {
            Mono<Engine.Answer> call = call(invoked, Flavour.MONO, http, arrival);
            return call == null ? work.get() : call.then();
        });
    }

    /** For a request whose arguments could not be bound. Fails with the refusal of a call in doubt. */
    public Mono<Boolean> hasAnswerFor(Guard guard, HttpCall http) {
        return origins.arrival(false)
                .flatMap(arrival -> arrival.within(engine.workers()
                        .call(Workers.Line.STARTING, () -> calls.hasAnswerFor(guard, http, new Object[0]))));
    }

    /** Null if the call has no key, and needs none. */
    private @Nullable Mono<Engine.Answer> call(
            Invoked invoked, Flavour flavour, @Nullable HttpCall http, Origins.Arrival arrival) {
        Guard guard = invoked.guard();
        HttpCall.Surrounding surrounding = guard.takesKeyFromCurrentRequest() ? arrival.surrounding() : null;
        InvocationKey key = new InvocationKey(guard, invoked.arguments(), http, surrounding);
        if (guard.lock == null && !key.isRequired() && key.text() == null) {
            return null;
        }
        String name = GuardedCalls.nameOf(guard, http);
        Exception unbound = http == null ? null : http.bindingFailure();
        Supplier<GuardedCall> preparation = () -> new GuardedCall(
                key.identify(name, calls.identities(), calls.tokens(), calls.callers()),
                unbound == null
                        ? GuardedCalls.options(name, guard, invoked.arguments(), http, invoked.recovery())
                        : GuardedCalls.onlyWaiting(guard),
                unbound == null
                        ? invoked.advice()
                        : gate -> gate.pass(() -> {
                            throw unbound;
                        }),
                invoked.placement().ownTransaction() && unbound == null,
                calls.results(name, guard, invoked.placement(), http, invoked.proxy()),
                null);
        return arrival.within(engine.run(name, preparation, flavour, arrival.mayBlock() ? null : Workers.Line.STARTING))
                .doOnNext(answer -> {
                    if (surrounding != null) {
                        surrounding.answered(name, answer.replayed());
                    }
                })
                .doOnError(failure -> {
                    if (http != null) {
                        http.failed(failure);
                    }
                });
    }

    private static Flux<Object> unguarded(Invoked invoked, Flavour flavour) {
        return deferred(flavour, () -> invoked.advice().proceedTo(OPEN))
                .contextWrite(context -> context.put(GuardedCall.Gate.class, OPEN));
    }

    /** Stands inside the transaction advice. The gate comes in the context, since each subscription has its own. */
    static Object passGate(Guard guard, Placement placement, ProxyMethodInvocation invocation) {
        Flavour flavour = Flavour.of(guard.signature.reactiveType());
        if (placement.ownTransaction()
                && TransactionSynchronizationManager.isActualTransactionActive()
                && Objects.toString(TransactionSynchronizationManager.getCurrentTransactionName(), "")
                        .endsWith("." + invocation.getMethod().getName())) {
            throw Guards.cannotGuard(invocation.getMethod(), BLOCKING_TRANSACTION, null);
        }
        // Aspects further in look for the invocation on their thread.
        GuardedCall.Body method = () -> ExposeInvocationInterceptor.INSTANCE.invoke(invocation.invocableClone());
        return flavour.write(Flux.deferContextual(context ->
                deferred(flavour, () -> context.get(GuardedCall.Gate.class).pass(method))));
    }

    private static Flux<Object> deferred(Flavour flavour, GuardedCall.Body method) {
        return Flux.defer(() -> {
            try {
                return flavour.read(method.run());
            } catch (Throwable failure) {
                return Flux.error(failure);
            }
        });
    }

    private static ReactiveRecovery recovery(Signature signature, Method recover, ProxyMethodInvocation invocation) {
        GuardedCall.Body lookUp = () -> Objects.requireNonNull(
                AopUtils.invokeJoinpointUsingReflection(invocation.getThis(), recover, invocation.getArguments()),
                () -> recover + " returned null, which does not tell whether it was done");
        return new ReactiveRecovery(deferred(Flavour.MONO, lookUp)
                .singleOrEmpty()
                .map(found -> signature.returnsNothing() ? Optional.empty() : Optional.of(found)));
    }
}
