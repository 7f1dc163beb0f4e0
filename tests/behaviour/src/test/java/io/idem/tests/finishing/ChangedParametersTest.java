package io.idem.tests.finishing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.idem.Idempotency;
import io.idem.IdempotencyRecord;
import io.idem.Idempotent;
import io.idem.tests.support.Node;
import io.idem.tests.support.OnOneBootLine;
import io.idem.tests.support.Setup;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.transaction.annotation.Transactional;

/** The finisher never runs a method with other values than its caller has passed. */
@OnOneBootLine
@SuppressWarnings("SameNameButDifferent") // Both deployments have classes of the same names.
class ChangedParametersTest {

    private static final List<String> booked = new CopyOnWriteArrayList<>();

    private static ShopRig rig;

    /** One deployment leaves a call of each method open, and the next one finds them. */
    @BeforeAll
    static void deploy() {
        Map<String, String> stores = Setup.H2.fresh();
        try (ShopRig old =
                new ShopRig(Node.on(stores).withoutWeb().with("idem.finish.enabled", "false"), Before.class)) {
            Before before = old.node.bean(Before.class);
            List<ThrowingCallable> calls = List.of(
                    () -> before.moved("key", new Before.Line("tea")),
                    () -> before.renamed("key", 5),
                    () -> before.capture("key"),
                    () -> before.swapped("key", "anna", "bert"),
                    () -> before.grown("key", new Before.Order("tea")),
                    () -> before.ignored("key", new Ignored("tea", "gift")),
                    () -> before.writeOnly("key", new WriteOnly("tea", "1234")));
            calls.forEach(call -> assertThatThrownBy(call).isInstanceOf(CannotAcquireLockException.class));
        }
        rig = new ShopRig(Node.on(stores).withoutWeb(), After.class);
        rig.awaitFinishersRound();
    }

    @AfterAll
    static void stop() {
        rig.close();
    }

    @Test
    void aMethodThatHasOnlyMovedIsFinished() {
        rig.awaitFinished("moved", "key");

        assertThat(booked).containsExactly("tea");
    }

    @ParameterizedTest
    @ValueSource(strings = {"renamed", "swapped", "grown", "replaced"})
    void aCallWhoseMethodOrParametersHaveChangedIsGivenUp(String operation) {
        rig.awaitGivenUp(operation, "key");

        assertIsLeftToAnOperator(operation);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ignored", "write-only"})
    void aCallWhoseArgumentWouldNotComeBackEqualIsNotRun(String operation) {
        assertIsLeftToAnOperator(operation);
    }

    private static void assertIsLeftToAnOperator(String operation) {
        assertThat(booked).doesNotContain(operation);
        assertThat(rig.records().listInDoubt(100))
                .extracting(IdempotencyRecord::operation)
                .contains(operation);
    }

    record Ignored(String sku, @JsonIgnore String note) {}

    record WriteOnly(
            String sku,

            @JsonProperty(access = JsonProperty.Access.WRITE_ONLY)
            String pin) {}

    @Transactional
    static class Before {

        record Line(String sku) {}

        record Order(String sku) {}

        @Autowired
        private Idempotency idempotency;

        @Idempotent(name = "moved", key = "#key", finishAfter = Shop.SOON)
        void moved(String key, Line line) {
            chargeAndFail();
        }

        @Idempotent(name = "renamed", key = "#key", finishAfter = Shop.SOON)
        void renamed(String key, int euros) {
            chargeAndFail();
        }

        @Idempotent(name = "replaced", key = "#key", finishAfter = Shop.SOON)
        void capture(String key) {
            chargeAndFail();
        }

        @Idempotent(name = "swapped", key = "#key", finishAfter = Shop.SOON)
        void swapped(String key, String from, String to) {
            chargeAndFail();
        }

        @Idempotent(name = "grown", key = "#key", finishAfter = Shop.SOON)
        void grown(String key, Order order) {
            chargeAndFail();
        }

        @Idempotent(name = "ignored", key = "#key", finishAfter = Shop.SOON)
        void ignored(String key, Ignored order) {
            chargeAndFail();
        }

        @Idempotent(name = "write-only", key = "#key", finishAfter = Shop.SOON)
        void writeOnly(String key, WriteOnly order) {
            chargeAndFail();
        }

        private void chargeAndFail() {
            idempotency.step("charge").run(key -> {});
            throw ShopRig.deadlock();
        }
    }

    @Transactional
    static class After {

        record Line(String sku) {}

        record Order(String sku, int count) {}

        @Autowired
        private Idempotency idempotency;

        @Idempotent(name = "moved", key = "#key", finishAfter = Shop.SOON)
        void moved(String key, Line line) {
            chargeAndBook(line.sku());
        }

        @Idempotent(name = "renamed", key = "#key", finishAfter = Shop.SOON)
        void renamed(String key, int cents) {
            chargeAndBook("renamed");
        }

        @Idempotent(name = "replaced", key = "#key", finishAfter = Shop.SOON)
        void refund(String key) {
            chargeAndBook("replaced");
        }

        @Idempotent(name = "swapped", key = "#key", finishAfter = Shop.SOON)
        void swapped(String key, String to, String from) {
            chargeAndBook("swapped");
        }

        @Idempotent(name = "grown", key = "#key", finishAfter = Shop.SOON)
        void grown(String key, Order order) {
            chargeAndBook("grown");
        }

        @Idempotent(name = "ignored", key = "#key", finishAfter = Shop.SOON)
        void ignored(String key, Ignored order) {
            chargeAndBook("ignored");
        }

        @Idempotent(name = "write-only", key = "#key", finishAfter = Shop.SOON)
        void writeOnly(String key, WriteOnly order) {
            chargeAndBook("write-only");
        }

        private void chargeAndBook(String what) {
            idempotency.step("charge").run(key -> {});
            booked.add(what);
        }
    }
}
