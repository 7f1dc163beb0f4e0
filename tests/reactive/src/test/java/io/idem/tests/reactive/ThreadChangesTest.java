package io.idem.tests.reactive;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.tests.support.OnOneBootLine;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.scheduler.Schedulers;

/** How often a call under WebFlux is handed to one of idem's workers. */
@OnOneBootLine
class ThreadChangesTest {

    private static final String HOOK = ThreadChangesTest.class.getName();

    private final AtomicInteger changes = new AtomicInteger();

    @AfterEach
    void stopCounting() {
        Schedulers.resetOnScheduleHook(HOOK);
    }

    @ParameterizedTest
    @CsvSource({"REDIS, 2, 1", "POSTGRES, 3, 3"})
    void aFirstCallAndARepeatChangeThreadsNoMoreOftenThanThis(Setup setup, int first, int repeat) {
        try (Site site = new Site(setup)) {
            Request request = site.start(Driver.WEBFLUX).post("/transactional", Script.of("write"));
            Schedulers.onScheduleHook(HOOK, task -> () -> {
                if (Thread.currentThread().getName().startsWith("idem-")) {
                    changes.incrementAndGet();
                }
                task.run();
            });

            request.send().is("201");
            assertThat(changes.getAndSet(0)).isBetween(1, first);
            request.send().is("201 replay");
            assertThat(changes.get()).isBetween(1, repeat);
        }
    }
}
