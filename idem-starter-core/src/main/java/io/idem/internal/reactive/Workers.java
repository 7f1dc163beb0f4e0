package io.idem.internal.reactive;

import io.idem.IdempotencyException.InFlight;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.internal.config.Daemons;
import io.idem.internal.effect.CallStack;
import io.idem.internal.effect.Frame;
import io.idem.internal.transaction.PendingWrite;
import io.idem.internal.transaction.Transactions;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.MonoSink;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * The threads on which a reactive call's phases talk to the stores. No thread is held while the method's own work is under
 * way. For each task, a thread is given the call's {@link TaskContext}.
 */
public final class Workers {

    /** Those that end calls never queue behind those that start new ones, nor either behind those that wait. */
    public enum Line {
        STARTING,
        WAITING,
        ENDING
    }

    /** Null stands for no value. */
    @FunctionalInterface
    public interface Task<T> {
        @Nullable
        T take() throws Throwable;
    }

    /** A task that is given how a {@code Mono} has ended. */
    @FunctionalInterface
    interface Sequel<T, R> {
        @Nullable
        R take(@Nullable T value, @Nullable Throwable failure) throws Throwable;
    }

    private static final int THREADS = 64;
    private static final int MAX_STARTING = 10_000;
    private static final int MAX_WAITING = 256;

    public final Trail trail;

    final CallStack calls;
    final Transactions transactions;
    private final Executor starting =
            bounded(pool("starting", THREADS, THREADS, new LinkedTransferQueue<>()), MAX_STARTING);
    private final Executor waiting = pool("waiting", 0, MAX_WAITING, new SynchronousQueue<>());
    private final Executor ending = pool("ending", THREADS, THREADS, new LinkedTransferQueue<>());

    /** All other lines may be waiting for the connections that these tasks hold. The application's pool bounds them. */
    private final Executor holding = pool("holding", 0, Integer.MAX_VALUE, new SynchronousQueue<>());

    @SuppressWarnings("ThreadLocalUsage") // Each application has its own.
    private final ThreadLocal<TaskContext> current = ThreadLocal.withInitial(() -> TaskContext.NONE);

    private volatile boolean expectsReactiveCalls = true;

    public Workers(CallStack calls, Transactions transactions) {
        this.calls = calls;
        this.transactions = transactions;
        this.trail = new Trail(calls);
    }

    /** The application has none, so no transaction of its own can come to hold one. */
    public void expectNoReactiveCalls() {
        expectsReactiveCalls = false;
    }

    public boolean expectsReactiveCalls() {
        return expectsReactiveCalls;
    }

    public @Nullable Frame frameIn(ContextView context) {
        return context.getOrDefault(calls, null);
    }

    Context withFrame(Context context, Frame frame) {
        return context.put(calls, frame);
    }

    /**
     * Takes the task. Cancelling does not interrupt it.
     *
     * @param line null for the subscriber's own thread, where the task does not block or that thread may
     */
    public <T> Mono<T> call(@Nullable Line line, Task<T> task) {
        return Mono.create(sink -> takeOn(line, task, sink));
    }

    /** Takes a task when the source has ended, with a failure or without. A subscriber that cancels before then stops both. */
    <T, R> Mono<R> callAfter(Mono<T> source, Function<@Nullable Throwable, @Nullable Line> line, Sequel<T, R> sequel) {
        return Mono.create(sink -> {
            EndSubscriber<T> end = new EndSubscriber<>(
                    sink.contextView(),
                    (value, failure) -> takeOn(line.apply(failure), () -> sequel.take(value, failure), sink));
            sink.onCancel(end);
            end.await(source);
        });
    }

    private <T> void takeOn(@Nullable Line line, Task<T> task, MonoSink<T> sink) {
        TaskContext context = TaskContext.of(sink.contextView(), calls);
        if (line == null) {
            take(task, context, sink);
            return;
        }
        try {
            executorOf(line, context).execute(Schedulers.onSchedule(() -> take(task, context, sink)));
        } catch (RejectedExecutionException full) {
            sink.error(
                    line == Line.WAITING
                            ? new InFlight()
                            : new StoreUnavailable(new TimeoutException("Too many calls wait for the store")));
        }
    }

    public Mono<Void> run(@Nullable Line line, Runnable task) {
        return call(line, () -> {
            task.run();
            return null;
        });
    }

    /** Marks the call first, if the effect needs that. */
    public Mono<Void> begin(PendingWrite effect) {
        return Mono.defer(() -> run(effect.needsMark() ? Line.ENDING : null, effect::begin));
    }

    private Executor executorOf(Line line, TaskContext context) {
        return !context.connections().isEmpty()
                ? holding
                : switch (line) {
                    case STARTING -> starting;
                    case WAITING -> waiting;
                    case ENDING -> ending;
                };
    }

    private <T> void take(Task<T> task, TaskContext context, MonoSink<T> sink) {
        TaskContext before = current.get();
        current.set(context);
        AtomicReference<@Nullable T> value = new AtomicReference<>();
        Throwable failure = null;
        try {
            context.run(calls, transactions, () -> value.getAndSet(task.take()));
        } catch (Throwable e) {
            // Also those that Reactor would throw past the subscriber, and so past the call's end.
            failure = e;
        } finally {
            current.set(before);
        }
        EndSubscriber.signal(sink, value.get(), failure);
    }

    /** For a store, during a task: the driver's connection in the open transaction on that factory. */
    public Object connectionOn(Object factory) {
        return current.get().connections().stream()
                .filter(held -> held.factory == factory)
                .reduce((first, last) -> last)
                .orElseThrow()
                .connection;
    }

    /** For a store: whether this task's subscriber holds a connection. */
    public boolean holdsConnection() {
        return !current.get().connections().isEmpty();
    }

    /** For a store that waits for a driver. The driver may run other subscribers on this thread meanwhile. */
    public <T> @Nullable T await(Mono<T> work) {
        if (Schedulers.isInNonBlockingThread()) {
            throw new IllegalStateException("idem's blocking API was called on the event loop "
                    + Thread.currentThread().getName()
                    + ". Return a Mono from the guarded method, or move the call to Schedulers.boundedElastic().");
        }
        return calls.outside(work::block);
    }

    private static Executor bounded(Executor pool, int most) {
        Semaphore room = new Semaphore(most);
        return task -> {
            if (!room.tryAcquire()) {
                throw new RejectedExecutionException();
            }
            pool.execute(() -> {
                room.release();
                task.run();
            });
        };
    }

    /** Its queue must take no lock, since event loops add to it. Idle threads end by themselves, so it needs no shutdown. */
    private static Executor pool(String name, int usual, int most, BlockingQueue<Runnable> queue) {
        ThreadPoolExecutor pool =
                new ThreadPoolExecutor(usual, most, 1, TimeUnit.MINUTES, queue, Daemons.named("idem-" + name + "-"));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
