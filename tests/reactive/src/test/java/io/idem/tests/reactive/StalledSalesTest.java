package io.idem.tests.reactive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.idem.IdempotencyRecords;
import io.idem.Idempotent;
import io.idem.ReactiveIdempotency;
import io.idem.WhenInDoubt;
import io.idem.tests.support.Keys;
import io.idem.tests.support.OnOneBootLine;
import io.idem.tests.support.Setup;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;

/** Reactive work that takes its time must not keep a call from being finished or undone. */
@OnOneBootLine
class StalledSalesTest {

    private static final Map<String, List<String>> events = new ConcurrentHashMap<>();

    private static Site site;
    private static App app;

    private final String key = Keys.fresh();

    @BeforeAll
    static void start() {
        site = new Site(Setup.POSTGRES).with("idem.unattended-time", "700ms");
        app = site.startBare(Driver.WEBFLUX, Stock.class, Checkout.class);
    }

    @AfterAll
    static void close() {
        site.close();
    }

    @Test
    void aCallIsUndoneAfterTheUndoOfItsNestedCall() {
        assertThatThrownBy(() -> app.bean(Checkout.class).withStock(key).block())
                .isInstanceOf(Gone.class);

        assertThat(eventsOf(key)).containsExactly("charge", "reserve", "undo reserve", "undo charge");
        assertThat(app.bean(IdempotencyRecords.class).listInDoubt(10))
                .noneMatch(open -> open.key().equals(key));
    }

    @Test
    void aCallThatIdemHasCancelledAfterItsCallerLeftIsFinished() {
        Disposable caller = app.bean(Checkout.class).stalling(key, 1).subscribe();
        await().until(() -> eventsOf(key).contains("run"));

        caller.dispose();

        await().untilAsserted(() -> assertThat(eventsOf(key)).containsExactly("charge", "run", "run", "booked"));
    }

    @Test
    void aFinishersRetryThatHangsIsCancelledAndTriedAgain() {
        assertThatThrownBy(() -> app.bean(Checkout.class).stalling(key, 2).block())
                .isInstanceOf(CannotAcquireLockException.class);

        await().untilAsserted(() -> assertThat(eventsOf(key)).containsExactly("charge", "run", "run", "run", "booked"));
    }

    private static List<String> eventsOf(String key) {
        return events.computeIfAbsent(key, first -> new CopyOnWriteArrayList<>());
    }

    private static Mono<String> note(String key, String event) {
        return Mono.just(event).doOnNext(eventsOf(key)::add);
    }

    private static Mono<String> undoable(ReactiveIdempotency idempotency, String key, String step) {
        Function<String, Mono<String>> work = stepKey -> note(key, step);
        return idempotency
                .step(step, String.class)
                .undoFor(
                        Gone.class,
                        (undoKey, made) -> Mono.delay(Duration.ofMillis(50)).then(note(key, "undo " + step)))
                .run(work);
    }

    @SuppressWarnings("serial")
    static final class Gone extends RuntimeException {}

    static class Stock {

        private final ReactiveIdempotency idempotency;

        Stock(ReactiveIdempotency idempotency) {
            this.idempotency = idempotency;
        }

        @Idempotent(name = "take", key = "#key")
        @Transactional
        Mono<String> take(String key) {
            return undoable(idempotency, key, "reserve").then(Mono.error(new Gone()));
        }
    }

    static class Checkout {

        private final ReactiveIdempotency idempotency;
        private final Stock stock;

        Checkout(ReactiveIdempotency idempotency, Stock stock) {
            this.idempotency = idempotency;
            this.stock = stock;
        }

        @Idempotent(name = "with-stock", key = "#key")
        @Transactional
        Mono<String> withStock(String key) {
            return undoable(idempotency, key, "charge").then(stock.take(key));
        }

        /** The runs before the one that hangs meet a deadlock, and the run after it books. A cancelled run is in doubt. */
        @Idempotent(name = "stalling", key = "#key", finishAfter = "100ms", whenInDoubt = WhenInDoubt.RERUN)
        @Transactional
        Mono<String> stalling(String key, int hangingRun) {
            return undoable(idempotency, key, "charge").then(note(key, "run")).flatMap(begun -> {
                long run = eventsOf(key).stream().filter("run"::equals).count();
                if (run < hangingRun) {
                    return Mono.error(new CannotAcquireLockException("A deadlock"));
                }
                return run == hangingRun ? Mono.never() : note(key, "booked");
            });
        }
    }
}
