package io.idem.tests.reactive;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import reactor.blockhound.BlockHound;
import reactor.blockhound.BlockingMethod;

/** Fails a test in which anything has blocked an event loop, and a class after which a buffer has leaked. */
public final class Strict implements AfterEachCallback, AfterAllCallback {

    private static final Queue<String> blockings = new ConcurrentLinkedQueue<>();
    private static final Queue<String> leaks = new ConcurrentLinkedQueue<>();

    static {
        ByteBufUtil.setLeakListener((type, records) -> leaks.add(records));
        BlockHound.builder()
                .loadIntegrations()
                .blockingMethodCallback(Strict::note)
                // The tests' own output, and what the JVM loads once.
                .allowBlockingCallsInside("ch.qos.logback.core.OutputStreamAppender", "writeBytes")
                .allowBlockingCallsInside("java.io.PrintStream", "println")
                .allowBlockingCallsInside("java.lang.ClassLoader", "loadClass")
                .allowBlockingCallsInside("java.util.ResourceBundle", "getBundle")
                .install();
    }

    private static void note(BlockingMethod method) {
        List<String> frames =
                Stream.of(new Throwable().getStackTrace()).map(Object::toString).toList();
        List<String> stack = frames.stream()
                .dropWhile(frame -> frame.matches("(java.base/|reactor.blockhound|.*Strict\\.).*"))
                .limit(12)
                .toList();
        // With or without idem, libraries lock their caches and queues for a moment, and MariaDB's driver reads its
        // own jar as it connects.
        boolean librarysLock = frames.stream().anyMatch(frame -> frame.contains("ReentrantLock.lock("))
                && stack.stream().limit(2).noneMatch(frame -> frame.startsWith("io.idem."));
        // Kotlin's libraries read their own jars once, in the first suspend function that is called.
        boolean kotlinsJar = method.getClassName().equals("java.io.RandomAccessFile")
                && stack.get(0).startsWith("kotlin");
        if (!librarysLock && !kotlinsJar && !stack.get(0).startsWith("org.mariadb.r2dbc.")) {
            blockings.add(method + " on " + Thread.currentThread().getName() + " at " + stack);
        }
    }

    static List<String> takeBlockings() {
        return Stream.generate(blockings::poll).takeWhile(Objects::nonNull).toList();
    }

    /** Netty notices a leak when it hands out a buffer after the leaked one has been collected. */
    static List<String> takeLeaks() throws InterruptedException {
        for (int round = 0; round < 2; round++) {
            System.gc();
            Thread.sleep(50);
            ByteBufAllocator.DEFAULT.buffer().release();
        }
        return Stream.generate(leaks::poll).takeWhile(Objects::nonNull).toList();
    }

    @Override
    public void afterEach(ExtensionContext test) {
        assertThat(takeBlockings().stream().distinct().limit(3)).isEmpty();
    }

    @Override
    public void afterAll(ExtensionContext tests) throws InterruptedException {
        assertThat(takeLeaks()).isEmpty();
    }
}
