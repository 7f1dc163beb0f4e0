package io.idem.tests.finishing;

import static io.idem.tests.bank.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idem.Idempotency;
import io.idem.IdempotencyEvent;
import io.idem.IdempotencyEvent.Finished;
import io.idem.IdempotencyEvent.GaveUp;
import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecords;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Request;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.EventListener;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A node with the {@link Shop}, a provider that notes each request, and the steps that tests of them share. */
final class ShopRig implements AutoCloseable {

    static final String CARD = "4111-1111-1111-1111";

    /** A request to the provider, with the key that idem has given it. */
    record Sent(String order, String what, String key) {}

    static class Events {
        final List<IdempotencyEvent> seen = new CopyOnWriteArrayList<>();

        @EventListener
        void on(IdempotencyEvent event) {
            seen.add(event);
        }
    }

    final Node node;
    private final List<Sent> sent = new CopyOnWriteArrayList<>();

    ShopRig(Node.Builder builder, Class<?>... more) {
        node = builder.with("idem.finish.max-per-second", "1000")
                // These tests make calls fail on purpose, and each failure would print a stack trace.
                .with("logging.level.io.idem", "error")
                .with("logging.level.org.apache.catalina", "off")
                .start(Stream.concat(Stream.of(Shop.class, Scripts.class, Events.class), Stream.of(more))
                        .toArray(Class<?>[]::new));
    }

    static RuntimeException deadlock() {
        return new CannotAcquireLockException("The booking has met a deadlock");
    }

    Shop shop() {
        return node.bean(Shop.class);
    }

    Idempotency idempotency() {
        return node.bean(Idempotency.class);
    }

    IdempotencyRecords records() {
        return node.bean(IdempotencyRecords.class);
    }

    Request order(String key) {
        return node.post("/orders").key(key);
    }

    void script(String key, Scripts.Script script) {
        node.bean(Scripts.class).set(key, script);
    }

    /** The key's method charges. Its first run then ends as given, and any later run books. */
    void scriptFirstRun(String key, Callable<Object> end) {
        script(key, run -> {
            String charge = step(key, "charge");
            return run == 1 ? end.call() : book(key, charge);
        });
    }

    void scriptFirstRunToThrow(String key, Exception failure) {
        scriptFirstRun(key, () -> {
            throw failure;
        });
    }

    /** Leaves a call of the service open, as a deadlock after the charge does. */
    void leaveOpen(String key) {
        scriptFirstRunToThrow(key, deadlock());
        placeIntoDeadlock(key);
    }

    void placeIntoDeadlock(String key) {
        assertThatThrownBy(() -> shop().place(key, CARD)).isInstanceOf(CannotAcquireLockException.class);
    }

    int runs(String key) {
        return node.bean(Scripts.class).runs(key);
    }

    /** Sends a request to the provider, which answers with the request's key. */
    String send(String order, String what, String key) {
        sent.add(new Sent(order, what, key));
        return key;
    }

    String step(String order, String name) {
        return idempotency().step(name, String.class).run(key -> send(order, name, key));
    }

    String undoableStep(String order, String name) {
        return idempotency()
                .step(name, String.class)
                .undoFor(SoldOut.class, (key, made) -> send(order, "undo " + name, key))
                .run(key -> send(order, name, key));
    }

    String book(String key, String receipt) {
        node.bean(Effects.class).add(key);
        return receipt;
    }

    int bookings(String key) {
        return node.effects(key);
    }

    List<String> sent(String order) {
        return sentFor(order).map(Sent::what).toList();
    }

    List<String> keysSent(String order) {
        return sentFor(order).map(Sent::key).toList();
    }

    private Stream<Sent> sentFor(String order) {
        return sent.stream().filter(request -> request.order().equals(order));
    }

    IdempotencyRecord record(String operation, String key) {
        return records().find(operation, key, null).orElseThrow();
    }

    boolean isListed(String key) {
        return records().listInDoubt(1000).stream().anyMatch(open -> open.key().equals(key));
    }

    List<IdempotencyEvent> events() {
        return node.bean(Events.class).seen;
    }

    double meter(String name) {
        return node.bean(MeterRegistry.class)
                .get(name)
                .meter()
                .measure()
                .iterator()
                .next()
                .getValue();
    }

    void awaitFinished(String operation, String key) {
        eventually(() -> assertThat(events())
                .contains(new Finished(
                        operation,
                        records().findAll(operation, key).stream()
                                .map(IdempotencyRecord::id)
                                .findFirst()
                                .orElse("none"))));
    }

    void awaitGivenUp(String operation, String key) {
        GaveUp event = new GaveUp(operation, record(operation, key).id());
        eventually(() -> assertThat(events()).containsOnlyOnce(event));
    }

    /**
     * Returns when the finisher has had its chance at every call that is open now, which shows without a sleep that it leaves
     * one alone. It takes the calls of one look in any order, so only a second call proves that the first look is over.
     */
    void awaitFinishersRound() {
        for (int look = 0; look < 2; look++) {
            String later = Keys.fresh();
            leaveOpen(later);
            awaitFinished("place", later);
        }
    }

    /** Keeps the finisher from racing the test. */
    void withFinisherStopped(Runnable work) {
        SmartLifecycle finisher = finisherOf(node);
        finisher.stop();
        try {
            work.run();
        } finally {
            finisher.start();
        }
    }

    static SmartLifecycle finisherOf(Node node) {
        return node.context().getBeansOfType(SmartLifecycle.class).values().stream()
                .filter(bean -> bean.getClass().getSimpleName().equals("FinisherLifecycle"))
                .findFirst()
                .orElseThrow();
    }

    void inTransaction(Runnable work) {
        new TransactionTemplate(node.bean(PlatformTransactionManager.class)).executeWithoutResult(status -> work.run());
    }

    @Override
    public void close() {
        node.close();
    }
}
