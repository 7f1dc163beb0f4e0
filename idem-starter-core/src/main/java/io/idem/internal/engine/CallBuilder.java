package io.idem.internal.engine;

import io.idem.Idempotency;
import io.idem.KeyScope;
import io.idem.WhenInDoubt;
import io.idem.internal.codec.Futures;
import io.idem.internal.config.Durations;
import java.lang.reflect.Type;
import java.lang.reflect.UndeclaredThrowableException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Collects the options of one call of the lambda API. */
final class CallBuilder<T> implements Idempotency.Call<T> {

    /** Runs the work under these options. */
    interface Runner {
        @Nullable
        Object run(KeyScope scope, GuardedCall.Options options, GuardedCall.Body work) throws Throwable;
    }

    private final Runner runner;
    private final boolean future;
    private final List<Class<? extends Throwable>> inDoubtFor = new ArrayList<>();
    private KeyScope scope = KeyScope.AUTO;
    private WhenInDoubt whenInDoubt = WhenInDoubt.REJECT;
    private Predicate<? super T> unless = result -> false;
    private @Nullable Duration retention;
    private @Nullable Duration waitFor;
    private @Nullable String lock;
    private GuardedCall.@Nullable Recovery recovery;

    CallBuilder(Type type, Runner runner) {
        this.future = Futures.isFuture(type);
        this.runner = runner;
    }

    @Override
    public CallBuilder<T> scope(KeyScope scope) {
        this.scope = scope;
        return this;
    }

    @Override
    public CallBuilder<T> retention(Duration retention) {
        this.retention = Durations.checkRetention("retention", retention);
        return this;
    }

    @Override
    public CallBuilder<T> waitFor(Duration waitFor) {
        this.waitFor = Durations.checkWait("waitFor", waitFor);
        return this;
    }

    @Override
    public CallBuilder<T> unless(Predicate<? super T> nothingWasDone) {
        this.unless = nothingWasDone;
        return this;
    }

    @Override
    public CallBuilder<T> lock(String resource) {
        Assert.hasText(resource, "The lock needs a name");
        this.lock = resource;
        return this;
    }

    @Override
    public CallBuilder<T> recover(Supplier<Optional<T>> lookUp) {
        this.recovery =
                () -> lookUp.get().<GuardedCall.Body>map(found -> () -> found).orElse(null);
        return this;
    }

    @Override
    public CallBuilder<T> whenInDoubt(WhenInDoubt whenInDoubt) {
        this.whenInDoubt = whenInDoubt;
        return this;
    }

    @Override
    public CallBuilder<T> inDoubtFor(Class<? extends Throwable> type) {
        inDoubtFor.add(type);
        return this;
    }

    @Override
    public T run(Supplier<? extends T> work) {
        return cast(executeUnchecked(work::get));
    }

    void recoverWithoutResult(BooleanSupplier wasDone) {
        recovery = () -> wasDone.getAsBoolean() ? () -> null : null;
    }

    @Nullable
    Object executeUnchecked(GuardedCall.Body work) {
        try {
            return execute(work);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable smuggled) {
            throw new UndeclaredThrowableException(smuggled);
        }
    }

    @Nullable
    Object execute(GuardedCall.Body work) throws Throwable {
        Predicate<@Nullable Object> reportsFailure =
                value -> unless.test(cast(future ? CompletableFuture.completedFuture(value) : value));
        return runner.run(
                scope,
                new GuardedCall.Options(
                        retention, waitFor, reportsFailure, lock, recovery, whenInDoubt, List.copyOf(inDoubtFor)),
                work);
    }

    /** The value is the work's own, or was decoded as its type; it is null only where the work returns null. */
    @SuppressWarnings({"unchecked", "NullAway"})
    T cast(@Nullable Object value) {
        return (T) value;
    }
}
