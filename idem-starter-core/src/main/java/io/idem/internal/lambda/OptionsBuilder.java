package io.idem.internal.lambda;

import io.idem.WhenInDoubt;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.config.Durations;
import io.idem.internal.key.Identity;
import io.idem.internal.step.Step;
import io.idem.internal.step.StepHost;
import io.idem.internal.step.Undo;
import io.idem.internal.work.Options;
import io.idem.internal.work.Recovery;
import io.idem.internal.work.ValueResults;
import java.lang.reflect.Type;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/** Collects the options of one call or step, for all of the lambda API's builders. */
final class OptionsBuilder {

    private final List<Class<? extends Throwable>> inDoubtFor = new ArrayList<>();
    private final List<Class<? extends Throwable>> notDoneFor = new ArrayList<>();
    private WhenInDoubt whenInDoubt = WhenInDoubt.REJECT;
    private Predicate<@Nullable Object> unless = result -> false;
    private @Nullable Duration retention;
    private @Nullable Duration waitFor;
    private @Nullable Duration rerunWindow;
    private @Nullable String lock;

    void retention(Duration given) {
        retention = Durations.checkRetention("retention", given);
    }

    void waitFor(Duration given) {
        waitFor = Durations.checkWait("waitFor", given);
    }

    void rerunWindow(Duration given) {
        rerunWindow = Durations.checkRetention("rerunWindow", given);
    }

    void unless(Predicate<@Nullable Object> reportsFailure) {
        unless = reportsFailure;
    }

    void lock(String resource) {
        Assert.hasText(resource, "The lock needs a name");
        lock = resource;
    }

    void whenInDoubt(WhenInDoubt given) {
        whenInDoubt = given;
    }

    void inDoubtFor(Class<? extends Throwable> type) {
        inDoubtFor.add(type);
    }

    void notDoneFor(Class<? extends Throwable> type) {
        notDoneFor.add(type);
    }

    Options build(@Nullable Recovery recovery) {
        return new Options(retention, waitFor, unless, lock, recovery, whenInDoubt, List.copyOf(inDoubtFor));
    }

    Step buildStep(
            String name, StepHost host, Type type, StoredValues values, @Nullable Recovery recovery, List<Undo> undos) {
        Identity identity = host.callIdentity().step(name);
        ValueResults results = new ValueResults(values, identity.label().operation(), type, false);
        return new Step(
                name, host, identity, build(recovery), List.copyOf(notDoneFor), rerunWindow, results, undos, false);
    }
}
