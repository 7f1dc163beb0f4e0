package io.idem.test;

import io.idem.internal.step.StepHook;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.util.Assert;
import org.springframework.util.function.ThrowingConsumer;

/**
 * Fails a guarded method around each of its steps, so that you can check your own ledger after each failure.
 *
 * <pre>{@code
 * StepFailures.of(context, key -> checkout.place(key))
 *         .thenRetry((key, point) -> assertThat(gateway.charges(key)).isOne());
 * }</pre>
 *
 * <p>A first call without a failure shows which steps there are. Each step then has three points: before it, after its work
 * but with the answer lost, and after it. For each point there is one call with a new key, which fails there as it would if
 * the database had failed. An undo is a step too, so a call that ends in an {@code undoFor} exception tests its undos.
 *
 * <p>What your call throws does not fail the test, since it is meant to fail. Only your check does. While this runs, no other
 * test may run steps in the same application context.
 */
public final class StepFailures {

    private static final String NO_FAILURE = "without a failure";

    private final ApplicationContext context;
    private final ThrowingConsumer<String> call;
    private final StepHook hook;
    private final OpenCalls openCalls;

    private StepFailures(ApplicationContext context, ThrowingConsumer<String> call) {
        Assert.state(
                context.getBeanNamesForType(StepHook.class).length > 0,
                "idem is switched off in this application context. In a test slice, set idem.memory.enabled=true.");
        this.context = context;
        this.call = call;
        this.hook = context.getBean(StepHook.class);
        this.openCalls = new OpenCalls(context);
    }

    /**
     * Names the code to test.
     *
     * @param call calls the guarded method with the given key, directly or by a request, and waits for its end. For a reactive
     *     method, end it with {@code block()}. It must not run in a test's transaction
     */
    public static StepFailures of(ApplicationContext context, ThrowingConsumer<String> call) {
        return new StepFailures(context, call);
    }

    /**
     * After each failure, makes the call again with the same key, as a client would. Then it runs the check.
     *
     * @param check gets the call's key and the point's name, such as {@code after step 'charge'}. It also gets the first call,
     *     whose point is {@code without a failure}
     * @throws AssertionError that names each point where the check has failed
     */
    public void thenRetry(BiConsumer<String, String> check) {
        failEverywhere("a retry", this::send, check);
    }

    /**
     * After each failure, lets the finisher retry the call now, however long the method's {@code finishAfter} is. Then it runs
     * the check. A call that fails before its first step has left nothing to finish, so the check must allow for a call that
     * has done nothing.
     *
     * @param check as for {@link #thenRetry}
     * @throws AssertionError that names each point where the check has failed
     */
    public void thenFinish(BiConsumer<String, String> check) {
        openCalls.requireFinisher();
        failEverywhere("the finisher's run", trial -> openCalls.finishNow(trial.calls()), check);
    }

    private void failEverywhere(String sequelName, Consumer<Trial> sequel, BiConsumer<String, String> check) {
        Trial clean = run(null);
        if (clean.points().isEmpty()) {
            throw new AssertionError(
                    "The call has run no step. Check that its request is valid and reaches the method. If the method is reactive, end the call with block().",
                    clean.failure);
        }
        AssertionError broken = failureOf(check, clean, NO_FAILURE, "The check has failed " + NO_FAILURE);
        if (broken != null) {
            throw broken;
        }
        List<AssertionError> failures = new ArrayList<>();
        for (String point : clean.points()) {
            Trial trial = run(point);
            if (!trial.points().contains(point)) {
                throw new AssertionError(
                        "The call has not come to the point \"" + point
                                + "\", as the first call did. It must run steps of the same names for each key.",
                        trial.failure);
            }
            sequel.accept(trial);
            AssertionError failure = failureOf(
                    check, trial, point, "The check has failed after a failure " + point + " and " + sequelName);
            if (failure != null) {
                failures.add(failure);
            }
        }
        throwIfAny(failures);
    }

    private Trial run(@Nullable String failAt) {
        Trial trial = new Trial(context, UUID.randomUUID().toString(), failAt);
        hook.listen(trial::reached);
        try {
            send(trial);
        } finally {
            hook.listen(null);
        }
        return trial;
    }

    private void send(Trial trial) {
        try {
            trial.failure = null;
            call.acceptWithException(trial.key);
        } catch (Exception | AssertionError failure) {
            trial.failure = failure;
        }
        openCalls.awaitRest(trial.calls());
    }

    private @Nullable AssertionError failureOf(
            BiConsumer<String, String> check, Trial trial, String point, String heading) {
        try {
            check.accept(trial.key, point);
            return null;
        } catch (RuntimeException | AssertionError failure) {
            String open = openCalls.hasAny(trial.calls())
                    ? " The call is still open, as it is when a step in doubt has neither recover nor RERUN."
                    : "";
            AssertionError named = new AssertionError(heading + "." + open + "\n" + failure, failure);
            if (trial.failure != null) {
                named.addSuppressed(trial.failure);
            }
            return named;
        }
    }

    private static void throwIfAny(List<AssertionError> failures) {
        if (!failures.isEmpty()) {
            List<String> messages = failures.stream().map(String::valueOf).toList();
            AssertionError all = new AssertionError("The check has failed at " + failures.size()
                    + " of the call's points.\n\n" + String.join("\n\n", messages));
            failures.forEach(all::addSuppressed);
            throw all;
        }
    }
}
