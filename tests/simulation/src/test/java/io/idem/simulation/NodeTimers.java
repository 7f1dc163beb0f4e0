package io.idem.simulation;

import io.idem.internal.hold.Timers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;

/** A node's background work, which runs only when the history lets time pass. */
final class NodeTimers implements Timers {

    private final Clock clock;
    private final List<Runnable> repeated = new ArrayList<>();

    NodeTimers(Clock clock) {
        this.clock = clock;
    }

    void tick() {
        repeated.forEach(Runnable::run);
    }

    @Override
    public long nanoTime() {
        return clock.elapsed().toNanos();
    }

    @Override
    public void repeat(Duration pause, Runnable task) {
        repeated.add(task);
    }

    @Override
    public Executor renewers() {
        return Runnable::run;
    }

    @Override
    public Executor retriers() {
        return Runnable::run;
    }

    @Override
    public void close() {}
}
