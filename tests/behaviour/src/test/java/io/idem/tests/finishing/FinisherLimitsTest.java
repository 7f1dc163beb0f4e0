package io.idem.tests.finishing;

import static io.idem.tests.bank.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.Idempotent;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.OnOneBootLine;
import io.idem.tests.support.Setup;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The finisher takes no more threads and no more time than it is given. */
@OnOneBootLine
class FinisherLimitsTest {

    private final Set<Thread> earlierThreads = Thread.getAllStackTraces().keySet();

    @Test
    void noThreadIsStartedUnlessAMethodHasFinishAfter() {
        try (Node node = Node.on(Setup.MEMORY).withoutWeb().start(Unfinished.class)) {
            node.bean(Unfinished.class).run("key");

            assertThat(finishersThreads()).isEmpty();
        }
    }

    @Test
    void itRunsABoundedNumberOfCallsAndAtShutdownEndsThoseAndBeginsNoMore() {
        Semaphore mayEnd = new Semaphore(0);
        AtomicInteger begun = new AtomicInteger();
        List<String> keys = Stream.generate(Keys::fresh).limit(6).toList();
        Map<String, String> stores = Setup.H2.fresh();
        try (ShopRig rig = new ShopRig(Node.on(stores).withoutWeb().with("idem.finish.concurrency", "2"))) {
            rig.withFinisherStopped(() -> keys.forEach(key -> {
                rig.script(key, run -> {
                    rig.step(key, "charge");
                    if (run == 1) {
                        throw ShopRig.deadlock();
                    }
                    begun.incrementAndGet();
                    mayEnd.acquire();
                    return rig.book(key, "booked");
                });
                rig.placeIntoDeadlock(key);
            }));
            JdbcTemplate afterShutdown =
                    new JdbcTemplate(new DriverManagerDataSource(stores.get("spring.datasource.url"), "sa", ""));

            eventually(() -> assertThat(begun).hasValue(2));
            mayEnd.release();
            eventually(() -> assertThat(begun).hasValue(3));
            CompletableFuture<Void> shutdown = CompletableFuture.runAsync(rig::close, task -> new Thread(task).start());
            eventually(() -> assertThat(finishersThreads()).noneMatch(name -> name.startsWith("idem-finisher-")));
            mayEnd.release(keys.size());
            shutdown.join();

            assertThat(begun).hasValue(3);
            assertThat(afterShutdown.queryForObject("SELECT count(*) FROM effect", Integer.class))
                    .isEqualTo(3);
            eventually(() -> assertThat(finishersThreads()).isEmpty());
        }
    }

    @Test
    void aCallThatKeepsFailingIsGivenUpAndAgesAsTheOldestOpenCall() {
        try (ShopRig rig = new ShopRig(Node.on(Setup.H2).withoutWeb().with("idem.finish.give-up-after", "1s"))) {
            String key = Keys.fresh();
            rig.script(key, run -> {
                rig.step(key, "charge");
                throw ShopRig.deadlock();
            });
            eventually(() -> assertThat(rig.meter("idem.records.oldest.open")).isZero());

            rig.placeIntoDeadlock(key);

            rig.awaitGivenUp("place", key);
            // Pauses of 100, 200 and 400 milliseconds fit into the second, and the next one does not.
            assertThat(rig.runs(key)).isLessThanOrEqualTo(4);
            assertThat(rig.sent(key)).containsExactly("charge");
            assertThat(rig.meter("idem.finisher.given.up")).isOne();
            eventually(() -> assertThat(rig.meter("idem.records.oldest.open")).isBetween(1.0, 120.0));
        }
    }

    private List<String> finishersThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !earlierThreads.contains(thread))
                .map(Thread::getName)
                .filter(name -> name.startsWith("idem-finish"))
                .toList();
    }

    static class Unfinished {
        @Idempotent(name = "run", key = "#key")
        void run(String key) {}
    }
}
