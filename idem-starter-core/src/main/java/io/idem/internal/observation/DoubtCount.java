package io.idem.internal.observation;

import io.idem.IdempotencyRecords;
import io.idem.internal.config.Daemons;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/** Counts the records in doubt on another thread: a scrape must not hang on a store that is down. */
final class DoubtCount implements Supplier<Number> {

    static final int MAX_COUNTED = 1000;

    private final IdempotencyRecords records;

    private final Executor counter = new SimpleAsyncTaskExecutor(Daemons.named("idem-doubt-count-"));
    private CompletableFuture<Double> count = CompletableFuture.completedFuture(Double.NaN);
    /** Shown while a slow count is under way: a gap would start an alert's wait again. */
    private double lastCount = Double.NaN;

    DoubtCount(IdempotencyRecords records) {
        this.records = records;
    }

    @Override
    public synchronized Number get() {
        lastCount = count.getNow(lastCount);
        if (count.isDone()) {
            count = CompletableFuture.supplyAsync(
                            () -> (double) records.listInDoubt(MAX_COUNTED).size(), counter)
                    .exceptionally(noStoreOrNoTenant -> Double.NaN);
        }
        return count.copy().completeOnTimeout(lastCount, 1, TimeUnit.SECONDS).join();
    }
}
