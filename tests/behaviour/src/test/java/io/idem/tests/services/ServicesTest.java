package io.idem.tests.services;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.idem.Idempotency;
import io.idem.IdempotencyException.InFlight;
import io.idem.IdempotencyException.KeyMissing;
import io.idem.IdempotencyException.KeyReused;
import io.idem.IdempotencyException.OutcomeUnknown;
import io.idem.IdempotencyException.ResultNotKept;
import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecords;
import io.idem.Idempotent;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Setup;
import io.idem.tests.support.Threads;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.core.annotation.AliasFor;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

/** Methods that are no handlers, in an application with no web server. */
class ServicesTest {

    private static final Node node = Node.on(Setup.POSTGRES)
            .withoutWeb()
            .with("orders.window", "45m")
            .with("idem.max-result-size", "1KB")
            .with("idem.operations.overridden.retention", "2d")
            .start(Service.class, Ledger.class, Asynchronous.class);

    private final Service service = node.bean(Service.class);
    private final Idempotency idempotency = node.bean(Idempotency.class);
    private final String key = Keys.fresh();

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void emptyValuesAreReplayedLikeAnyOther() {
        for (Object value : Arrays.asList(null, false, 0, "", List.of())) {
            String own = Keys.fresh();
            assertThat(service.anything(own, () -> value)).isEqualTo(value);
            assertThat(service.anything(own, () -> "second run")).isEqualTo(value);
            assertThat(node.effects(own)).isOne();
        }
    }

    @Test
    void valuesComeBackAsTheirDeclaredGenericTypes() {
        Result<List<Line>> lines = service.lines(key);
        assertThat(service.lines(key)).isNotSameAs(lines).isEqualTo(lines);

        Optional<Line> line = service.optional(key);
        assertThat(service.optional(key)).isEqualTo(line);

        Book<Line> ledger = node.bean(Ledger.class);
        assertThat(ledger.book(key)).isEqualTo(ledger.book(key));
    }

    @Test
    void aResultThatCannotBeKeptReachesTheFirstCallerAndNeverRunsAgain() {
        for (Object value : List.of(new Object(), "x".repeat(2000))) {
            String own = Keys.fresh();
            assertThat(service.anything(own, () -> value)).isSameAs(value);
            assertThatThrownBy(() -> service.anything(own, () -> value)).isInstanceOf(ResultNotKept.class);
            assertThat(node.effects(own)).isOne();
        }
    }

    @Test
    void aResultWhoseClassHasLostAMemberIsNotReplayedInPart() {
        record Changed(BigDecimal price) {}
        idempotency.call("changed", key, null, Line.class).run(Line::fresh);

        assertThatThrownBy(() ->
                        idempotency.call("changed", key, null, Changed.class).run(() -> null))
                .isInstanceOf(ResultNotKept.class);
    }

    @Test
    void argumentsCountByValue() {
        service.accept(key, List.of(new BigDecimal("1.5")));
        service.accept(key, new BigDecimal[] {new BigDecimal("1.5")});

        assertThatThrownBy(() -> service.accept(key, List.of(2))).isInstanceOf(KeyReused.class);
        assertThat(node.effects(key)).isOne();
    }

    @Test
    void anArgumentWithoutAValueIsAnErrorThatSaysWhatToSet() {
        InputStream stream = new ByteArrayInputStream(new byte[1]);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> service.accept(key, stream))
                .withMessageContainingAll("ByteArrayInputStream", "fingerprint");
        assertThat(node.effects(key)).isZero();
    }

    @Test
    void aBusinessKeyIsAnyTextOfAnyLength() {
        String text = key + "订单\0\n'😀".repeat(5000);
        Result<List<Line>> first = service.lines(text + "\uD800");

        assertThat(service.lines(text + "\uD800")).isEqualTo(first);
        assertThat(service.lines(text + "\uD801")).isNotEqualTo(first);
    }

    @Test
    void aPartOfAKeyCountsByValueAndMustBeThere() {
        service.joined(key, new OrderId(1));
        service.joined(key, Optional.of(new OrderId(1)));
        service.joined(key, new OrderId(2));
        assertThat(node.effects(key)).isEqualTo(2);

        for (Object missing : Arrays.asList(null, Optional.empty(), " ")) {
            assertThatThrownBy(() -> service.joined(key, missing)).isInstanceOf(KeyMissing.class);
            assertThatThrownBy(() -> service.listed(key, missing)).isInstanceOf(KeyMissing.class);
        }
    }

    @Test
    void oneGuardedMethodInsideAnotherHasItsOwnRecord() {
        Object outer = service.anything(key, () -> service.optional(key).isPresent());

        assertThat(outer).isEqualTo(true);
        assertThat(List.of(record("anything").id(), record("optional").id())).doesNotHaveDuplicates();
    }

    @Test
    void aCallInsideItselfIsInFlight() {
        assertThatThrownBy(() -> idempotency.run("self", key, null, () -> idempotency.run("self", key, null, () -> {})))
                .isInstanceOf(InFlight.class);
    }

    @Test
    void aFutureThatFailsIsInDoubtUnlessIdemHasFollowedItsWork() {
        CompletableFuture<Line> failing = new CompletableFuture<>();
        assertThat(service.later(key, () -> failing)).isNotDone();
        failing.completeExceptionally(new IllegalStateException());
        assertThatThrownBy(() -> service.later(key, CompletableFuture::new)).isInstanceOf(OutcomeUnknown.class);

        String quick = Keys.fresh();
        assertThat(service.later(quick, () -> failing)).isCompletedExceptionally();
        assertThatThrownBy(() -> service.later(quick, CompletableFuture::new)).isInstanceOf(OutcomeUnknown.class);

        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(node.bean(Asynchronous.class).fail(key)::join)
                    .hasCauseInstanceOf(ArithmeticException.class);
        }
    }

    @Test
    void aFutureIsRunningUntilItEnds() {
        CompletableFuture<Line> succeeding = new CompletableFuture<>();
        assertThat(service.later(key, () -> succeeding)).isNotDone();
        assertThatThrownBy(() -> service.later(key, CompletableFuture::new)).isInstanceOf(InFlight.class);
        succeeding.complete(Line.fresh());
        assertThat(service.later(key, CompletableFuture::new)).isCompletedWithValue(succeeding.join());
    }

    @Test
    void theRecordIsSettledBeforeTheCallersFutureCompletes() {
        CompletableFuture<Line> work = new CompletableFuture<>();
        CompletableFuture<Line> repeat =
                service.later(key, () -> work).thenCompose(first -> service.later(key, CompletableFuture::new));

        work.complete(Line.fresh());

        assertThat(repeat).isCompletedWithValue(work.join());
    }

    @Test
    void aFutureThatFailsAfterACommitOnItsOwnThreadIsInDoubt() {
        Supplier<CompletableFuture<Line>> debitThenFail = () -> Threads.start(() -> {
            Pause.point(key);
            node.bean(TransactionTemplate.class)
                    .executeWithoutResult(status -> node.bean(Effects.class).add(key));
            throw new IllegalStateException("After the debit");
        });
        try (Pause pause = Pause.at(key)) {
            assertThat(service.later(key, debitThenFail)).isNotDone();
            pause.awaitReached();
        }
        await().until(() -> record("later").state() == IdempotencyRecord.State.IN_DOUBT);

        assertThatThrownBy(() -> service.later(key, debitThenFail)).isInstanceOf(OutcomeUnknown.class);
        assertThat(node.effects(key)).isOne();
    }

    @Test
    void anInnerCallsRefusalLeavesTheOuterKeyFree() {
        service.priced(key, 1);
        for (int attempt = 0; attempt < 2; attempt++) {
            assertThatThrownBy(() -> idempotency.run("outer", key, null, () -> service.priced(key, 2)))
                    .isInstanceOf(KeyReused.class);
        }
    }

    @Test
    void aMethodThatCatchesAnSqlErrorOnPostgresKeepsItsAnswerAndItsKeyIsFree() {
        Object answer = service.anything(key, () -> {
            try {
                return node.bean(JdbcTemplate.class).update("INSERT INTO effect SELECT 1 / 0");
            } catch (DataAccessException e) {
                return "caught";
            }
        });

        assertThat(answer).isEqualTo("caught");
        assertThat(service.anything(key, () -> "second")).isEqualTo("second");
        assertThat(node.effects(key)).isOne();
    }

    @Test
    void anAsyncMethodIsGuardedOnItsExecutorsThread() throws ExecutionException, InterruptedException {
        Asynchronous async = node.bean(Asynchronous.class);
        assertThat(Threads.together(5, i -> async.ship(key).join()))
                .containsOnly(async.ship(key).join());
        assertThat(async.plain(key).get()).isEqualTo(async.plain(key).get());
        assertThat(node.effects(key)).isOne();
    }

    @Test
    void retentionIsAsLongAsItSays() {
        service.seconds(key);
        service.iso(key);
        service.placeholder(key);
        service.overridden(key);
        service.forever(key);
        service.accept(key, 1);

        assertThat(List.of("seconds", "iso", "placeholder", "overridden", "accept", "forever"))
                .map(name ->
                        Duration.between(record(name).createdAt(), record(name).expiresAt()))
                .map(Duration::toMinutes)
                .containsExactly(1L, 120L, 45L, 2 * 1440L, 7 * 1440L, 365_000 * 1440L);
    }

    @Test
    void sixteenRepeatsWaitForTheAnswerAndTheRestAreRefusedAtOnce() {
        ConcurrentLinkedQueue<Object> answers = new ConcurrentLinkedQueue<>();
        Idempotency.Call<String> call =
                idempotency.call("crowd", key, null, String.class).waitFor(Duration.ofMinutes(1));
        try (Pause pause = Pause.at(key)) {
            CompletableFuture<String> first = Threads.start(() -> call.run(() -> {
                Pause.point(key);
                return "first";
            }));
            pause.awaitReached();
            CompletableFuture<List<Boolean>> crowd = Threads.start(() -> Threads.together(40, i -> {
                try {
                    return answers.add(call.run(() -> "second run"));
                } catch (InFlight refused) {
                    return answers.add(refused.code());
                }
            }));
            await().atMost(Duration.ofSeconds(30)).until(() -> answers.size() == 24);
            assertThat(answers).containsOnly("in-flight");
            pause.release();
            crowd.join();
            assertThat(answers).filteredOn(first.join()::equals).hasSize(16);
        }
    }

    @Test
    void aStepKeyExistsOnlyInsideACall() {
        assertThatIllegalStateException().isThrownBy(() -> idempotency.stepKey("charge"));
    }

    @Test
    void theLambdaApiHasTheAnnotationsOptions() {
        Effects effects = node.bean(Effects.class);
        Line request = Line.fresh();
        AtomicInteger declines = new AtomicInteger();
        for (int i = 0; i < 2; i++) {
            // docs:lambda
            String receipt = idempotency
                    .call("refund", key, request, String.class)
                    .retention(Duration.ofDays(30))
                    .run(() -> refund(key));
            // docs:end
            assertThat(receipt).isEqualTo("refunded");
            idempotency.run("notify", key, request, () -> effects.add(key));
            idempotency
                    .call("declines", key, null, Integer.class)
                    .unless(code -> code != 0)
                    .run(declines::incrementAndGet);
        }
        assertThat(node.effects(key)).isEqualTo(2);
        assertThat(declines).hasValue(2);
    }

    private static String refund(String key) {
        node.bean(Effects.class).add(key);
        return "refunded";
    }

    private IdempotencyRecord record(String operation) {
        return node.bean(IdempotencyRecords.class).find(operation, key, null).orElseThrow();
    }

    record Line(BigDecimal price, Instant at, String id) {
        static Line fresh() {
            return new Line(new BigDecimal("12345678901234567890.10"), Instant.now(), Keys.fresh());
        }
    }

    /** Its {@code toString} is its identity hash. */
    static final class OrderId {
        final int value;

        OrderId(int value) {
            this.value = value;
        }
    }

    record Result<T>(int code, T data) {}

    @Retention(RetentionPolicy.RUNTIME)
    @Idempotent(key = "#p0")
    @interface Once {
        @AliasFor(annotation = Idempotent.class, attribute = "name")
        String value();

        @AliasFor(annotation = Idempotent.class)
        String retention() default "";
    }

    interface Book<T> {
        @Idempotent(name = "book", key = "#key")
        T book(String key);
    }

    static class Ledger implements Book<Line> {
        @Override
        public Line book(String key) {
            return Line.fresh();
        }
    }

    static class Service {
        private final Effects effects;

        Service(Effects effects) {
            this.effects = effects;
        }

        @Idempotent(name = "anything", key = "#key", fingerprint = "#key")
        @Transactional
        Object anything(String key, Supplier<Object> value) {
            effects.add(key);
            return value.get();
        }

        @Once("accept")
        void accept(String key, Object argument) {
            effects.add(key);
        }

        @Idempotent(name = "joined", key = "#key + ' ' + #part")
        void joined(String key, Object part) {
            effects.add(key);
        }

        @Idempotent(name = "listed", key = "{#key, #part}")
        void listed(String key, Object part) {}

        @Once("priced")
        @Transactional
        void priced(String key, int cents) {}

        @Once("lines")
        Result<List<Line>> lines(String key) {
            return new Result<>(0, List.of(Line.fresh()));
        }

        @Once("optional")
        Optional<Line> optional(String key) {
            return Optional.of(Line.fresh());
        }

        @Idempotent(name = "later", key = "#key", fingerprint = "#key", waitFor = "0")
        CompletableFuture<Line> later(String key, Supplier<CompletableFuture<Line>> work) {
            return work.get();
        }

        @Once(value = "seconds", retention = "90s")
        void seconds(String key) {}

        @Once(value = "iso", retention = "PT2H")
        void iso(String key) {}

        @Once(value = "placeholder", retention = "${orders.window}")
        void placeholder(String key) {}

        @Once(value = "overridden", retention = "1s")
        void overridden(String key) {}

        @Once(value = "forever", retention = "Forever")
        void forever(String key) {}
    }

    @EnableAsync(proxyTargetClass = true)
    static class Asynchronous {
        private final Effects effects;

        Asynchronous(Effects effects) {
            this.effects = effects;
        }

        @Async
        @Idempotent(name = "ship", key = "#orderNumber")
        @Transactional
        CompletableFuture<String> ship(String orderNumber) {
            effects.add(orderNumber);
            return CompletableFuture.completedFuture(Keys.fresh());
        }

        @Async
        @Once("fail")
        CompletableFuture<String> fail(String key) {
            return CompletableFuture.failedFuture(new ArithmeticException());
        }

        @Async
        @Once("plain")
        Future<String> plain(String key) {
            return CompletableFuture.completedFuture(Keys.fresh());
        }
    }
}
