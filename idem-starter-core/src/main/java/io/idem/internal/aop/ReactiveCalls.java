package io.idem.internal.aop;

import io.idem.internal.engine.Engine;
import io.idem.internal.engine.Finishing;
import io.idem.internal.engine.GuardedCall;
import io.idem.internal.key.Identity;
import io.idem.internal.key.Origin;
import io.idem.internal.reactive.ReactiveEngine;
import io.idem.internal.reactive.ReactiveRecovery;
import io.idem.internal.reactive.ReactiveReturnType;
import io.idem.internal.reactive.Workers;
import io.idem.internal.work.Body;
import io.idem.internal.work.Recovery;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Turns each subscription to a reactive guarded method into a call for the engine. */
public record ReactiveCalls(ReactiveEngine engine, GuardedCalls calls, Origins origins) {

    public static final String BLOCKING_TRANSACTION =
            "the method is reactive, but its transaction manager is not, so its transaction would end before its work begins. Use R2DBC's manager, or move the transaction to a blocking method of another bean";

    /** Set on an invocation that has no key, and needs none. */
    private static final String UNGUARDED = ReactiveCalls.class.getName();

    /** One method's arguments, and the way to it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Invoked(
            Guard guard,
            Placement placement,
            @Nullable Object[] arguments,
            GuardedCall.Advice advice,
            @Nullable Recovery recovery,
            Object proxy,
            @Nullable GuardInterceptor bean) {}

    @Nullable
    Object run(Guard guard, Placement placement, ProxyMethodInvocation invocation, GuardInterceptor bean)
            throws Throwable {
        Resubscriptions.noteArrival();
        ReactiveReturnType returnType = ReactiveReturnType.of(guard.signature.reactiveType());
        // Spring MVC's request is known by its thread.
        HttpCall servlets = guard.handler
                ? calls.requests().map(source -> source.dispatchedTo(guard)).orElse(null)
                : null;
        if (guard.byRule
                && servlets == null
                && (!guard.isRuled() || calls.requests().isPresent())) {
            return unguarded(invocation);
        }
        Invoked invoked = new Invoked(
                guard,
                placement,
                invocation.getArguments(),
                advice(guard, invocation),
                recoveryOf(guard, invocation),
                invocation.getProxy(),
                bean);
        return returnType.write(origins.arrival(guard.takesKeyFromCurrentRequest() || guard.finishAfter != null)
                .flatMapMany(arrival -> {
                    HttpCall http = servlets != null || arrival.webRequest() == null
                            ? servlets
                            : arrival.webRequest().dispatchedTo(guard);
                    Mono<Engine.Answer> call = call(invoked, returnType, http, arrival);
                    return call == null
                            ? returnType.deferred(() -> unguarded(invocation))
                            : returnType.elementsOf(call.mapNotNull(answer -> {
                                if (answer.replayed()) {
                                    BreakerBypass.noteReplay(invocation);
                                }
                                return answer.value();
                            }));
                }));
    }

    /** The gate travels in the context, since each subscription has its own. */
    static GuardedCall.Advice advice(Guard guard, ProxyMethodInvocation invocation) {
        ReactiveReturnType returnType = ReactiveReturnType.of(guard.signature.reactiveType());
        return gate -> returnType.write(
                returnType.read(invocation.invocableClone().proceed()).contextWrite(Context.of(guard, gate)));
    }

    /** Runs the finisher's retry, and returns when it has ended. */
    void finish(String operation, Guard guard, GuardedCall call, Origin origin, Map<?, ?> context) {
        Mono<Engine.Answer> retry =
                engine.finish(operation, call, ReactiveReturnType.of(guard.signature.reactiveType()));
        var unused = Origins.asFinisher(origin, retry.contextWrite(Context.of(context)))
                .block();
    }

    /** Guards all that handles a request, as a path rule does where there is no method to advise. */
    public Mono<Void> runWhole(Guard guard, HttpCall http, Supplier<Mono<Void>> work) {
        Invoked invoked = new Invoked(
                guard,
                new Placement(false, false, false),
                new Object[0],
                gate -> gate.pass(work::get),
                null,
                guard,
                null);
        return origins.arrival(false).flatMap(arrival -> {
            Mono<Engine.Answer> call = call(invoked, ReactiveReturnType.MONO, http, arrival);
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
            Invoked invoked, ReactiveReturnType returnType, @Nullable HttpCall http, Origins.Arrival arrival) {
        Guard guard = invoked.guard();
        HttpCall.Surrounding surrounding = guard.takesKeyFromCurrentRequest() ? arrival.surrounding() : null;
        InvocationKey key = new InvocationKey(guard, invoked.arguments(), http, surrounding);
        if (guard.lock == null && !key.isRequired() && key.text() == null) {
            return null;
        }
        String name = GuardedCalls.nameOf(guard, http);
        Supplier<GuardedCall> preparation = () -> {
            Identity identity = key.identify(name, calls.identities(), calls.tokens(), calls.callers());
            return new GuardedCall(
                    identity,
                    GuardedCalls.options(name, guard, invoked.arguments(), http, invoked.recovery()),
                    invoked.advice(),
                    invoked.placement().ownTransaction(),
                    calls.results(name, guard, invoked.placement(), http, invoked.proxy()),
                    invoked.bean() == null
                            ? Finishing.NEVER
                            : calls.finishing(
                                    guard, invoked.bean(), identity, invoked.arguments(), arrival::surrounding));
        };
        return arrival.within(
                        engine.run(name, preparation, returnType, arrival.mayBlock() ? null : Workers.Line.STARTING))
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

    private static @Nullable Object unguarded(ProxyMethodInvocation invocation) throws Throwable {
        invocation.setUserAttribute(UNGUARDED, true);
        return Resubscriptions.proceedAnew(invocation);
    }

    /** Stands inside the transaction advice. */
    static @Nullable Object passGate(Guard guard, Placement placement, ProxyMethodInvocation invocation)
            throws Throwable {
        if (invocation.getUserAttribute(UNGUARDED) != null) {
            return Resubscriptions.proceedAnew(invocation);
        }
        ReactiveReturnType returnType = ReactiveReturnType.of(guard.signature.reactiveType());
        if (placement.ownTransaction()
                && TransactionSynchronizationManager.isActualTransactionActive()
                && Objects.toString(TransactionSynchronizationManager.getCurrentTransactionName(), "")
                        .endsWith("." + invocation.getMethod().getName())) {
            throw Guards.cannotGuard(invocation.getMethod(), BLOCKING_TRANSACTION, null);
        }
        return returnType.write(Flux.deferContextual(context -> returnType.deferred(
                () -> context.<GuardedCall.Gate>get(guard).pass(() -> Resubscriptions.proceedAnew(invocation)))));
    }

    static @Nullable Recovery recoveryOf(Guard guard, ProxyMethodInvocation invocation) {
        return guard.recover == null ? null : recovery(guard.signature, guard.recover, invocation);
    }

    private static ReactiveRecovery recovery(Signature signature, Method recover, ProxyMethodInvocation invocation) {
        Body lookUp = () -> Objects.requireNonNull(
                AopUtils.invokeJoinpointUsingReflection(invocation.getThis(), recover, invocation.getArguments()),
                () -> recover + " returned null, which does not tell whether the work was done");
        return new ReactiveRecovery(ReactiveReturnType.MONO
                .deferred(lookUp)
                .singleOrEmpty()
                .map(found -> signature.returnsNothing() ? Optional.empty() : Optional.of(found)));
    }
}
