package io.idem.internal.aop;

import io.idem.IdempotencyFinishContext;
import io.idem.internal.codec.Encryption;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.engine.Finishing;
import io.idem.internal.finish.Finishable;
import io.idem.internal.finish.Invocation;
import io.idem.internal.key.Caller;
import io.idem.internal.key.Identity;
import io.idem.internal.key.Origin;
import io.idem.internal.key.Sender;
import io.idem.internal.key.SignedIn;
import io.idem.internal.key.Variants;
import io.idem.internal.store.ChosenStores;
import io.idem.internal.work.Body;
import io.idem.spi.Bytes;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;

/** Turns an open call's stored invocation back into a call of the bean's method, for the caller and the tenant that made it. */
public final class FinishableMethods implements Finishable {

    private final List<FinishableMethod> methods;
    private final IdempotencyFinishContext applications;
    private final StoredValues values;
    private final Encryption encryption;
    private final ChosenStores stores;

    /** Call it when all beans are there, and the handlers' routes are known. */
    public FinishableMethods(ApplicationContext context) {
        this.methods = context.getBean(GuardInstaller.class).finishableMethods(context);
        this.applications = context.getBeanProvider(IdempotencyFinishContext.class)
                .getIfAvailable(() -> (call, retry) -> retry.run());
        this.values = context.getBean(StoredValues.class);
        this.encryption = context.getBean(Encryption.class);
        this.stores = context.getBean(ChosenStores.class);
    }

    /** Null if no method has {@code finishAfter}. */
    public @Nullable Duration shortestPause() {
        return methods.stream()
                .map(method -> method.finishAfter().pause)
                .min(Duration::compareTo)
                .orElse(null);
    }

    @Override
    public Set<String> operations() {
        return methods.stream()
                .flatMap(method -> method.operations().stream())
                .map(Label::readable)
                .collect(Collectors.toSet());
    }

    @Override
    public Body retryOf(Finishing.Now call, IdempotencyStore store) throws CannotRetry {
        StoredRecord open = call.seen().planned();
        Bytes opened = encryption.of(call.seen().id()).open(call.plan().invocation());
        Invocation invocation = opened == null ? null : Invocation.from(opened);
        if (invocation == null) {
            throw new CannotRetry("none of this node's encryption keys opens its arguments");
        }
        String operation = open.label().operation();
        FinishableMethod method = methodOf(operation, invocation);
        @Nullable
        Object[] arguments =
                method.finishAfter().arguments.decode(operation, invocation.arguments(), invocation.shape(), values);
        if (arguments == null) {
            throw new CannotRetry(
                    "the method's parameters, or their classes, have changed since its arguments were stored");
        }
        Identity identity = new Identity(
                call.seen().id(),
                open.fingerprint(),
                open.audience(),
                open.label(),
                true,
                null,
                invocation.stepSeed(),
                Variants.NONE);
        Origin origin = originOf(invocation, identity, store);
        var shown = new IdempotencyFinishContext.Call(
                operation, identity.id().hex(), SignedIn.nameOf(invocation.caller()), invocation.tenant());
        return () -> inContext(shown, origin, () -> {
            method.run(
                    operation,
                    new FinishableMethod.Retry(
                            call, identity, arguments, origin, applications.subscriberContext(shown)));
            return null;
        });
    }

    /** Several methods may be one operation, so the method's name must match too. The bean's counts if that leaves several. */
    private FinishableMethod methodOf(String operation, Invocation invocation) throws CannotRetry {
        List<FinishableMethod> all = methods.stream()
                .filter(method ->
                        method.operations().stream().map(Label::readable).anyMatch(operation::equals))
                .filter(method -> invocation
                        .method()
                        .endsWith("." + method.guard().signature.method().getName()))
                .toList();
        return all.stream()
                .filter(method -> all.size() == 1 || method.name().equals(invocation.method()))
                .findFirst()
                .orElseThrow(() -> new CannotRetry("its method, " + invocation.method() + ", is no longer there"));
    }

    private static Origin originOf(Invocation invocation, Identity identity, IdempotencyStore store) {
        // No client can send a line break in a header, so no unidentified client can see the answers of nested calls.
        Caller caller = invocation.caller() != null
                ? Caller.named(invocation.caller(), invocation.issuer(), "")
                : Caller.unidentified("finisher\n" + identity.id().hex(), null, null, "");
        return new Origin(
                new Sender(null, null, null, "", () -> caller),
                invocation.tenant(),
                identity.label().traceId(),
                store,
                new Origin.Resent(invocation.clientKey()));
    }

    private @Nullable Object inContext(IdempotencyFinishContext.Call call, Origin origin, Body retry) throws Throwable {
        AtomicReference<@Nullable Throwable> outcome =
                new AtomicReference<>(new IllegalStateException("The IdempotencyFinishContext has not run the retry"));
        SignedIn.as(call.caller(), () -> applications.run(call, () -> outcome.set(failureOf(origin, retry))));
        Throwable failure = outcome.get();
        if (failure != null) {
            throw failure;
        }
        return null;
    }

    private @Nullable Throwable failureOf(Origin origin, Body retry) {
        String route = ChosenStores.routeOf(origin.store());
        if (!route.equals(ChosenStores.routeOf(stores.pinned()))) {
            return new IllegalStateException(
                    "The call belongs to the database '" + route
                            + "', and the IdempotencyFinishContext has routed the thread to another. Let it set the call's tenant.");
        }
        Origin before = Origin.install(origin);
        try {
            retry.run();
            return null;
        } catch (Throwable failure) {
            return failure;
        } finally {
            Origin.install(before);
        }
    }
}
