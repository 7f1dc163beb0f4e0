package io.idem.internal.observation;

import io.idem.IdempotencyRecord;
import io.idem.internal.config.Daemons;
import io.idem.internal.observation.OpenRecords.Open;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.springframework.core.task.SimpleAsyncTaskExecutor;

/** Counts the open calls on another thread, because a scrape must not hang on a store that is down. */
final class OpenCalls {

    static final int MAX_COUNTED = 1000;

    /** A scrape reads three gauges, and should cost one listing. */
    private static final Duration FRESH = Duration.ofMillis(50);

    record Census(double count, double withoutFinisher, double secondsOfOldest) {
        static final Census UNKNOWN = new Census(Double.NaN, Double.NaN, Double.NaN);
    }

    private final OpenRecords records;
    private final Executor counter = new SimpleAsyncTaskExecutor(Daemons.named("idem-doubt-count-"));
    private CompletableFuture<Census> census = CompletableFuture.completedFuture(Census.UNKNOWN);
    private long answeredAt = System.nanoTime() - FRESH.toNanos();

    /** Shown while a slow count is under way, since a gap would start an alert's wait again. */
    private Census last = Census.UNKNOWN;

    OpenCalls(OpenRecords records) {
        this.records = records;
    }

    synchronized Census census() {
        last = census.getNow(last);
        if (System.nanoTime() - answeredAt < FRESH.toNanos()) {
            return last;
        }
        if (census.isDone()) {
            census = CompletableFuture.supplyAsync(this::count, counter)
                    .exceptionally(noStoreOrNoTenant -> Census.UNKNOWN);
        }
        last = census.copy().completeOnTimeout(last, 1, TimeUnit.SECONDS).join();
        answeredAt = System.nanoTime();
        return last;
    }

    private Census count() {
        List<Open> open = records.listOpen(MAX_COUNTED);
        Instant now = Instant.now();
        Instant oldest = open.stream()
                .map(each -> each.record().createdAt())
                .min(Instant::compareTo)
                .orElse(now);
        return new Census(
                open.size(),
                countWithoutFinisher(open),
                Math.max(0, Duration.between(oldest, now).toSeconds()));
    }

    /** A step in doubt is listed beside its call, and the finisher's retry of that call takes care of the step too. */
    private static long countWithoutFinisher(List<Open> open) {
        Set<String> finishersSteps = open.stream()
                .filter(Open::waitsForFinisher)
                .flatMap(call -> call.record().steps().stream())
                .map(IdempotencyRecord.Step::id)
                .collect(Collectors.toSet());
        return open.stream()
                .filter(each -> !each.waitsForFinisher()
                        && !finishersSteps.contains(each.record().id()))
                .count();
    }
}
