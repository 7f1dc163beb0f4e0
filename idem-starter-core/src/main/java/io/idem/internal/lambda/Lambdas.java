package io.idem.internal.lambda;

import io.idem.Idempotency;
import io.idem.IdempotencyException.KeyMissing;
import io.idem.KeyScope;
import io.idem.internal.codec.Futures;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.effect.Frame;
import io.idem.internal.engine.Engine;
import io.idem.internal.engine.Finishing;
import io.idem.internal.engine.GuardedCall;
import io.idem.internal.key.BlockingUnderWebFlux;
import io.idem.internal.key.Callers;
import io.idem.internal.key.Identities;
import io.idem.internal.key.Identity;
import io.idem.internal.key.Origin;
import io.idem.internal.key.ValueFingerprint;
import io.idem.internal.key.Variants;
import io.idem.internal.operator.ResultTypes;
import io.idem.internal.step.StepHost;
import io.idem.internal.step.StepRunner;
import io.idem.internal.step.Undo;
import io.idem.internal.transaction.Transaction;
import io.idem.internal.work.Body;
import io.idem.internal.work.ValueResults;
import io.idem.spi.Bytes;
import java.lang.reflect.Type;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.ResolvableType;
import org.springframework.util.Assert;

/** The lambda API. */
public record Lambdas(
        Engine engine,
        StepRunner steps,
        Identities identities,
        Callers callers,
        StoredValues values,
        BlockingUnderWebFlux blind,
        ResultTypes resultTypes)
        implements Idempotency {

    private static final int MAX_STEP_NAME = 200;

    @Override
    public void run(String name, @Nullable String key, @Nullable Object request, Runnable work) {
        builder(name, key, request, void.class).execute(() -> {
            work.run();
            return null;
        });
    }

    @Override
    public <T> Call<T> call(
            String name, @Nullable String key, @Nullable Object request, ParameterizedTypeReference<T> type) {
        requireCodec();
        return builder(name, key, request, type.getType());
    }

    @Override
    public String stepKey(String step) {
        return innermost(step).handOutStepKey(step);
    }

    @Override
    public <T> Step<T> step(String name, ParameterizedTypeReference<T> type) {
        requireCodec();
        return stepBuilder(name, type.getType());
    }

    private void requireCodec() {
        Assert.state(values.hasCodec(), "Results cannot be stored. Add Jackson, or a ResultCodec bean.");
    }

    @Override
    public VoidStep step(String name) {
        return new StepBuilder.WithoutResult(stepBuilder(name, void.class));
    }

    static void checkStepName(String name) {
        Assert.isTrue(
                !name.isBlank() && name.length() <= MAX_STEP_NAME,
                "A step needs a name of 1 to " + MAX_STEP_NAME + " characters");
    }

    /** Its work would begin only after its record says done. */
    private static void refuseReactive(Type type) {
        Assert.isTrue(
                !Futures.isReactive(ResolvableType.forType(type).toClass()),
                "Idempotency is for blocking work. Put @Idempotent on a reactive method, and take its steps from ReactiveIdempotency.");
    }

    private <T> StepBuilder<T> stepBuilder(String name, Type type) {
        checkStepName(name);
        refuseReactive(type);
        StepHost host = innermost(name);
        return new StepBuilder<>(
                (options, recovery, undos, work) -> {
                    Frame frame = steps.calls().top();
                    var step = options.buildStep(
                            name,
                            host,
                            type,
                            values,
                            recovery,
                            undos.stream().map(each -> undoIn(frame, each)).toList());
                    // Flushed on both sides, so that what a persistence context holds back is seen where it belongs.
                    flush();
                    return steps.run(step, () -> flushedAfter(work));
                },
                () -> host.journal().keyOf(name));
    }

    /** An undo runs after its method has ended, and maybe after its caller's transaction has. So it is given the call's frame. */
    private Undo undoIn(@Nullable Frame frame, StepBuilder.UndoFor given) {
        return new Undo(given.type(), (asStep, key, result) -> {
            try {
                steps.calls()
                        .runIn(
                                frame,
                                () -> steps.run(asStep, () -> {
                                    given.undo().run(key, result);
                                    return null;
                                }));
                return CompletableFuture.completedFuture(null);
            } catch (Throwable failure) {
                return CompletableFuture.failedFuture(failure);
            }
        });
    }

    private @Nullable Object flushedAfter(Body work) throws Throwable {
        Object value = work.run();
        flush();
        return value;
    }

    private void flush() {
        Transaction open = steps.transactions().current();
        if (open != null && !open.isRollbackOnly()) {
            open.flush();
        }
    }

    /** The call or the step that runs on this thread. */
    private StepHost innermost(String step) {
        Frame frame = steps.calls().top();
        if (frame == null) {
            throw new IllegalStateException(
                    "No guarded call runs on this thread, so there is no step or step key '" + step
                            + "'. Start the step on the thread of an @Idempotent method that another bean has called. A method with required = false is not guarded when its request has no key.");
        }
        return StepHost.at(frame);
    }

    private <T> CallBuilder<T> builder(String name, @Nullable String key, @Nullable Object request, Type type) {
        refuseReactive(type);
        return new CallBuilder<>(type, (scope, options, work) -> {
            Assert.hasText(name, "The operation needs a name");
            resultTypes.add(name, Futures.valueType(type));
            if (blind.underWebFlux() && Origin.current() == null) {
                String objection = blind.objection(
                        type != void.class && scope != KeyScope.GLOBAL,
                        !identities.inTenant("").isEmpty());
                Assert.state(objection == null, () -> "'" + name + "' cannot be guarded: " + objection + ".");
            }
            return engine.run(
                            name,
                            () -> new GuardedCall(
                                    identify(name, key, scope, request),
                                    options,
                                    gate -> gate.pass(work),
                                    false,
                                    new ValueResults(values, name, type, false),
                                    Finishing.NEVER))
                    .value();
        });
    }

    private Identity identify(String name, @Nullable String key, KeyScope scope, @Nullable Object request) {
        if (key == null || key.isBlank()) {
            throw new KeyMissing("business", name);
        }
        Bytes fingerprint = ValueFingerprint.of(request);
        return Variants.identify(
                callers.current(scope),
                caller -> identities.ofBusinessKey(name, key, scope, caller, fingerprint),
                other -> ValueFingerprint.hadBefore(request, other),
                own -> List.of());
    }
}
