package io.idem.tests.support;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.springframework.util.concurrent.FutureUtils;

/** Work on other threads. The common pool would not do: it may have a single thread. */
public final class Threads {

    private Threads() {}

    public static <T> CompletableFuture<T> start(Callable<T> work) {
        return FutureUtils.callAsync(work, task -> new Thread(task).start());
    }

    /** Runs the work on so many threads, all let go at the same instant. */
    public static <T> List<T> together(int threads, IntFunction<T> work) {
        CyclicBarrier start = new CyclicBarrier(threads);
        List<CompletableFuture<T>> running = IntStream.range(0, threads)
                .mapToObj(i -> start(() -> {
                    start.await();
                    return work.apply(i);
                }))
                .toList();
        return running.stream().map(CompletableFuture::join).toList();
    }
}
