package io.idem.test;

import static org.awaitility.Awaitility.await;

import io.idem.internal.finish.Finisher;
import io.idem.internal.journal.KnownCall;
import io.idem.spi.SearchableStore;
import io.idem.spi.StoredRecord;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.springframework.context.ApplicationContext;
import org.springframework.util.Assert;

/** Reads and finishes the records of the calls that {@link StepFailures} has failed. */
record OpenCalls(ApplicationContext context) {

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    Finisher requireFinisher() {
        Finisher finisher = context.getBean(Finisher.Source.class).finisher();
        Assert.state(finisher != null, "No method has finishAfter, so there is no finisher. Use thenRetry.");
        return finisher;
    }

    /** The finisher's own threads may have been quicker. The call is then theirs, and this waits for its end. */
    void finishNow(List<Trial.Call> calls) {
        Finisher finisher = requireFinisher();
        for (SearchableStore store : finisher.stores()) {
            // Like the real finisher, on a thread that has neither the test's mock request nor its signed-in user.
            calls.forEach(call -> finisher.retryNow(store, call.id())
                    .ifPresent(retry -> CompletableFuture.runAsync(
                                    retry, task -> new Thread(null, task, "idem-test-finisher", 0, false).start())
                            .join()));
        }
        awaitRest(calls);
    }

    /** A call may still be running when its caller has an answer, for example if it has returned a future. */
    void awaitRest(List<Trial.Call> calls) {
        await("the end of the guarded call")
                .atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .until(() -> read(calls).flatMap(KnownCall::both).noneMatch(StoredRecord::isRunning));
    }

    boolean hasAny(List<Trial.Call> calls) {
        return read(calls).anyMatch(call -> !call.shown().isDone());
    }

    private static Stream<KnownCall> read(List<Trial.Call> calls) {
        return calls.stream().flatMap(call -> Stream.ofNullable(KnownCall.read(call.store(), call.id())));
    }
}
