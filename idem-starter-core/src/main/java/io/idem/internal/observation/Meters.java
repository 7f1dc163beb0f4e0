package io.idem.internal.observation;

import io.idem.internal.store.Backlog;
import io.idem.internal.store.ChosenStores;
import io.idem.internal.store.Purging;
import io.idem.internal.store.RecordCache;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** The meters beside the calls' observations. */
public record Meters(
        ChosenStores stores,
        StoreTimings timings,
        OpenRecords records,
        Reporter reporter,
        Backlog backlog,
        Optional<Purging> purge)
        implements MeterBinder {

    @Override
    public void bindTo(MeterRegistry registry) {
        record Tags(String store, String step, boolean answered) {}
        Map<Tags, Timer> timers = new ConcurrentHashMap<>();
        timings.listen((store, step, answered, nanos) -> timers.computeIfAbsent(
                        new Tags(store, step, answered),
                        tags -> Timer.builder("idem.store")
                                .description("Time for one step in a store")
                                .tags("store", store, "step", step, "outcome", answered ? "answered" : "failed")
                                .register(registry))
                .record(nanos, TimeUnit.NANOSECONDS));

        OpenCalls open = new OpenCalls(records);
        Gauge.builder("idem.records.in.doubt", () -> open.census().count())
                .description("Open calls and steps, counted up to " + OpenCalls.MAX_COUNTED)
                .register(registry);
        Gauge.builder("idem.records.without.finisher", () -> open.census().withoutFinisher())
                .description("Open calls and steps that the finisher is not going to retry")
                .register(registry);
        Gauge.builder("idem.records.oldest.open", () -> open.census().secondsOfOldest())
                .description("Age of the oldest open call, or 0 if none is open")
                .baseUnit("seconds")
                .register(registry);
        FunctionCounter.builder("idem.finisher.finished", reporter, Reporter::callsFinished)
                .description("Calls that this node's finisher has completed")
                .register(registry);
        FunctionCounter.builder("idem.finisher.given.up", reporter, Reporter::callsGivenUp)
                .description("Calls that this node's finisher has left to an operator")
                .register(registry);
        FunctionCounter.builder("idem.undone", reporter, Reporter::callsUndone)
                .description("Calls whose steps this node has undone")
                .register(registry);
        Gauge.builder("idem.backlog", backlog::size)
                .description("Writes that wait for the store to come back")
                .register(registry);
        FunctionCounter.builder("idem.leases.lost", reporter, Reporter::leasesLost)
                .description("Calls that found their record or lock gone or taken over")
                .register(registry);
        RecordCache redis = stores.truth() instanceof RecordCache alone ? alone : stores.cache();
        if (redis != null) {
            Gauge.builder("idem.redis.in.use", () -> redis.isAvailable() ? 1 : 0)
                    .description("1 while Redis is used, 0 while it is skipped or down")
                    .register(registry);
        }
        purge.ifPresent(purging -> FunctionCounter.builder("idem.rows.purged", purging, Purging::rowsPurged)
                .description("Expired rows that this node has deleted")
                .register(registry));
    }
}
