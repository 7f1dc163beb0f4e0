package io.idem.internal.aop;

import io.idem.IdempotencyException;
import io.idem.IdempotencyException.KeyMissing;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.WhenInDoubt;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.engine.Engine;
import io.idem.internal.engine.Finishing;
import io.idem.internal.engine.GuardedCall;
import io.idem.internal.finish.Invocation;
import io.idem.internal.key.Caller;
import io.idem.internal.key.Callers;
import io.idem.internal.key.Identities;
import io.idem.internal.key.Identity;
import io.idem.internal.key.Origin;
import io.idem.internal.messaging.Acknowledgements;
import io.idem.internal.token.Tokens;
import io.idem.internal.work.Options;
import io.idem.internal.work.Recovery;
import io.idem.internal.work.Results;
import io.idem.internal.work.ValueResults;
import java.io.IOException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.AopUtils;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.ClassUtils;

/** Turns an invocation of a guarded method into a call for the engine. */
@Lazy(false)
public record GuardedCalls(
        Engine engine,
        Identities identities,
        Callers callers,
        Tokens tokens,
        StoredValues values,
        Optional<HttpCall.Source> requests) {

    /** For a request whose arguments could not all be bound. Throws the refusal of a call in doubt. */
    public boolean hasAnswerFor(Guard guard, HttpCall http, @Nullable Object[] arguments) {
        Identity identity;
        try {
            identity = new InvocationKey(guard, arguments, http, null)
                    .identify(nameOf(guard, http), identities, tokens, callers);
        } catch (StoreUnavailable e) {
            throw e;
        } catch (RuntimeException noRepeat) {
            return false;
        }
        return engine.hasAnswerFor(identity);
    }

    Engine.Answer run(Guard guard, Placement placement, ProxyMethodInvocation invocation, GuardInterceptor bean)
            throws Throwable {
        HttpCall http = guard.handler
                ? requests.map(source -> source.dispatchedTo(guard)).orElse(null)
                : null;
        @Nullable Object[] arguments = invocation.getArguments();
        HttpCall.Surrounding surrounding = guard.takesKeyFromCurrentRequest() ? surrounding() : null;
        InvocationKey key = new InvocationKey(guard, arguments, http, surrounding);
        if (guard.lock == null && !key.isRequired() && key.text() == null) {
            return new Engine.Answer(invocation.proceed(), false);
        }
        String name = nameOf(guard, http);
        Exception unbound = http == null ? null : http.bindingFailure();
        ManualListener.Guarded call = advice -> engine.run(name, () -> {
            Identity identity = key.identify(name, identities, tokens, callers);
            return new GuardedCall(
                    identity,
                    unbound == null
                            ? options(name, guard, arguments, http, recoveryOf(guard, invocation))
                            : onlyWaiting(guard),
                    advice,
                    placement.ownTransaction(),
                    results(name, guard, placement, http, invocation.getProxy()),
                    unbound == null ? finishing(guard, bean, identity, arguments, this::surrounding) : Finishing.NEVER);
        });
        // The container itself acknowledges for a listener that returns a future.
        Acknowledgements.Delivery delivery =
                guard.listener && !guard.signature.returnsFuture() ? Acknowledgements.among(arguments) : null;
        GuardedCall.Advice advice = unbound == null
                ? GuardInterceptor.advice(invocation)
                : gate -> gate.pass(() -> {
                    throw unbound;
                });
        Engine.Answer answer = delivery == null ? call.run(advice) : new ManualListener(delivery, advice).run(call);
        if (surrounding != null) {
            surrounding.answered(name, answer.replayed());
        }
        return answer;
    }

    private HttpCall.@Nullable Surrounding surrounding() {
        FinishersRequest resent = FinishersRequest.of(Origin.current());
        return resent != null
                ? resent
                : requests.map(HttpCall.Source::surrounding).orElse(null);
    }

    /** Takes the arguments down before the method can change them. */
    Finishing finishing(
            Guard guard,
            GuardInterceptor bean,
            Identity identity,
            @Nullable Object[] arguments,
            Supplier<HttpCall.@Nullable Surrounding> request) {
        FinishAfter finishAfter = guard.finishAfter;
        if (finishAfter == null || !identity.keyed()) {
            return Finishing.NEVER;
        }
        try {
            Caller caller = callers.current(guard.annotation.scope());
            Invocation invocation = new Invocation(
                    bean.nameOf(guard),
                    finishAfter.arguments.shapeOf(arguments),
                    identities.tenant(),
                    caller.name(),
                    caller.issuer(),
                    clientKeyOf(request.get()),
                    identity.stepSeed(),
                    finishAfter.arguments.encode(arguments, values));
            return new Finishing.Later(finishAfter.pause, invocation.toBytes());
        } catch (IOException e) {
            LoggerFactory.getLogger(GuardedCalls.class)
                    .warn(
                            "The finisher cannot take up this call of '{}', because its arguments cannot be stored: {}. If the call is left open, it waits for a client's retry or an operator.",
                            identity.label().operation(),
                            e.getMessage());
            return Finishing.NEVER;
        }
    }

    /** A malformed key is no reason to refuse a call that does not use it. */
    private static @Nullable String clientKeyOf(HttpCall.@Nullable Surrounding request) {
        try {
            return request == null ? null : request.clientKey();
        } catch (IdempotencyException malformed) {
            return null;
        }
    }

    static String nameOf(Guard guard, @Nullable HttpCall http) {
        if (!guard.name.isEmpty()) {
            return guard.name;
        }
        if (http == null) {
            // Without a request, the name would differ from the one under which requests are recorded.
            throw new IllegalStateException(ClassUtils.getQualifiedMethodName(guard.signature.method())
                    + " is a guarded handler, but no request was dispatched to it on this thread.");
        }
        return http.routes().get(0).name();
    }

    Results results(String name, Guard guard, Placement placement, @Nullable HttpCall http, Object proxy) {
        return http != null
                ? http.results(name, placement, proxy)
                : new ValueResults(values, name, guard.signature.returnType(), guard.signature.isAsync());
    }

    static Options options(
            String name,
            Guard guard,
            @Nullable Object[] arguments,
            @Nullable HttpCall http,
            @Nullable Recovery recovery) {
        HttpCall.Terms terms = http == null ? null : http.terms();
        Duration retention = guard.retention == null && terms != null ? terms.retention() : guard.retention;
        return options(name, guard, arguments, retention, terms == null ? null : terms.unless(), recovery);
    }

    static Options options(
            String name,
            Guard guard,
            @Nullable Object[] arguments,
            @Nullable Duration retention,
            @Nullable SharedUnless sharedUnless,
            @Nullable Recovery recovery) {
        String lock = guard.lock == null ? null : guard.lock.text(arguments);
        if (guard.lock != null && lock == null) {
            throw new KeyMissing("lock", name);
        }

        return new Options(
                retention,
                waitOf(guard),
                value -> Signature.hasErrors(arguments) || reportsFailure(guard, arguments, sharedUnless, value),
                lock,
                recovery,
                guard.annotation.whenInDoubt(),
                List.of(guard.annotation.inDoubtFor()));
    }

    private static boolean reportsFailure(
            Guard guard, @Nullable Object[] arguments, @Nullable SharedUnless shared, @Nullable Object value) {
        if (guard.unless != null) {
            return guard.unless.holds(arguments, value);
        }
        return shared != null && shared.holds(value);
    }

    private static Options onlyWaiting(Guard guard) {
        return new Options(guard.retention, waitOf(guard), value -> false, null, null, WhenInDoubt.REJECT, List.of());
    }

    private static @Nullable Duration waitOf(Guard guard) {
        boolean clientRetries = guard.takesClientKey() && !guard.takesToken();
        return guard.waitFor == null && clientRetries ? Duration.ZERO : guard.waitFor;
    }

    static @Nullable Recovery recoveryOf(Guard guard, ProxyMethodInvocation invocation) {
        return guard.recover == null ? null : recovery(guard.signature, guard.recover, invocation);
    }

    private static Recovery recovery(Signature signature, Method recover, ProxyMethodInvocation invocation) {
        return () -> {
            Object found =
                    AopUtils.invokeJoinpointUsingReflection(invocation.getThis(), recover, invocation.getArguments());
            if (!(found instanceof Optional<?> optional)) {
                throw new IllegalStateException(
                        recover + " returned null, which does not tell whether the work was done");
            }
            Object value = signature.returnsNothing() ? null : optional.orElse(null);
            return optional.isEmpty()
                    ? null
                    : () -> signature.returnsFuture() ? CompletableFuture.completedFuture(value) : value;
        };
    }
}
