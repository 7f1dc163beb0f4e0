package io.idem.tests.reactive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecords;
import io.idem.tests.reactive.Till.Point;
import io.idem.tests.reactive.Till.Purchase;
import io.idem.tests.reactive.Till.Receipt;
import io.idem.tests.reactive.Till.SoldOut;
import io.idem.tests.support.Keys;
import io.idem.tests.support.OnOneBootLine;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.http.HttpStatus;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.Disposable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A reactive method says no after its steps. The finisher must not book then, and an undo must take the steps back once. */
@OnOneBootLine
class RefusedSalesTest {

    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private static Site site;
    private static App app;
    private static Till till;
    private static Sales sales;

    private final String id = Keys.fresh();
    private final Purchase inStock = new Purchase(id, false);
    private final Purchase soldOut = new Purchase(id, true);

    @BeforeAll
    static void start() {
        site = new Site(Setup.POSTGRES).with("idem.lease", "1s");
        app = site.startBare(Driver.WEBFLUX, Till.class, Sales.class);
        till = app.bean(Till.class);
        sales = app.bean(Sales.class);
        // While the table "outage" has a row, the store refuses every write.
        site.jdbc.execute("""
                CREATE TABLE outage (began INT);
                CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                    IF EXISTS (SELECT FROM outage) THEN RAISE 'The disk is full' USING ERRCODE = '53100'; END IF;
                    RETURN NULL;
                END $$;
                CREATE TRIGGER outage BEFORE INSERT OR UPDATE OR DELETE ON idem_record EXECUTE FUNCTION refuse()""");
    }

    @AfterAll
    static void close() {
        site.close();
    }

    @Test
    void aClientThatWasToldNoIsNotBooked() {
        till.plan(id, Point.BEFORE_BOOKING, declined());
        assertThat(Sales.request(app, "/sales", inStock).send().status()).isEqualTo(402);

        awaitFinisher();

        assertThat(Ledger.of(site, id)).isEqualTo(Ledger.PAID_ONLY);
        assertThat(openCalls()).contains(id);
    }

    @Test
    void aServicesCallerThatWasToldNoIsNotBooked() {
        till.plan(id, Point.BEFORE_BOOKING, Mono.error(new IllegalStateException("Blocked buyer")));
        assertThat(failureOf(sales.sell(inStock))).hasMessage("Blocked buyer");

        awaitFinisher();

        assertThat(Ledger.of(site, id)).isEqualTo(Ledger.PAID_ONLY);
    }

    @Test
    void aNoThatCannotBeStoredBecomesA503BecauseTheFinisherMayStillBook() {
        Mono<?> outage = blocking(() -> site.jdbc.update("INSERT INTO outage VALUES (1)"));
        till.plan(id, Point.BEFORE_BOOKING, outage.then(declined()));
        Request sale = Sales.request(app, "/sales", inStock);
        try {
            sale.send().is("503 store-unavailable");
        } finally {
            site.jdbc.update("DELETE FROM outage");
        }

        assertThat(App.settled(sale).status()).isEqualTo(201);
        assertThat(Ledger.of(site, id)).isEqualTo(Ledger.BOOKED);
    }

    @Test
    void aCheckedExceptionRollsBackAndReachesTheCallerAfterTheUndos() {
        SoldOut own = new SoldOut();
        List<Ledger> atRefund = new CopyOnWriteArrayList<>();
        till.plan(id, Point.ROW_WRITTEN, Mono.error(own));
        till.plan(id, Point.REFUND_UNSENT, blocking(() -> atRefund.add(Ledger.of(site, id))));

        assertThat(failureOf(sales.sell(inStock))).isSameAs(own);

        assertThat(Ledger.of(site, id)).isEqualTo(Ledger.REFUNDED);
        assertThat(atRefund).as("The last step is undone first").containsExactly(new Ledger(1, 1, 1, 0, 0));
        assertThat(openCalls()).doesNotContain(id);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anUndosWriteCommitsByItself(boolean inTransaction) {
        Mono<Void> write = app.bean(DatabaseClient.class)
                .sql("INSERT INTO effect VALUES (:name)")
                .bind("name", "refund of " + id)
                .then();
        till.plan(id, Point.REFUND_SENT, inTransaction ? transactional(write) : write);

        assertThat(failureOf(sales.sell(soldOut))).isInstanceOf(SoldOut.class);

        assertThat(site.rows("refund of " + id)).isOne();
        assertThat(Ledger.of(site, id)).isEqualTo(Ledger.REFUNDED);
        assertThat(openCalls()).doesNotContain(id);
    }

    @Test
    void anUndoWaitsForTheEndOfItsCallersTransaction() {
        List<Ledger> inside = new CopyOnWriteArrayList<>();
        Mono<Receipt> caller = sales.sell(soldOut)
                .onErrorResume(failure ->
                        blocking(() -> inside.add(Ledger.of(site, id))).then(Mono.error(failure)));

        assertThat(failureOf(transactional(caller))).isInstanceOf(SoldOut.class);

        assertThat(inside).containsExactly(Ledger.PAID_ONLY);
        awaitRefund();
    }

    @Test
    void aCallerThatSwallowsTheExceptionCannotCommitTheRow() {
        Mono<Receipt> caller = sales.sell(soldOut).onErrorComplete(SoldOut.class);

        assertThat(failureOf(transactional(caller))).hasMessageContaining("rolled back");

        awaitRefund();
    }

    @Test
    void aRetryCompletesAFailedUndoAndThenRunsAnew() {
        till.plan(id, Point.ROW_WRITTEN, Mono.error(new SoldOut()));
        till.plan(id, Point.REFUND_SENT, Mono.error(new TimeoutException("The refund's answer is lost")));
        assertThat(failureOf(sales.sellWithoutFinisher(inStock))).isInstanceOf(SoldOut.class);
        assertThat(openCalls()).contains(id);

        Receipt receipt = sales.sellWithoutFinisher(inStock).block(PATIENCE);

        assertThat(receipt).isEqualTo(new Receipt(id, "2"));
        assertThat(Ledger.of(site, id)).isEqualTo(new Ledger(2, 2, 1, 1, 1));
        assertThat(site.gateway.requests("REFUND-" + id)).isEqualTo(2);
        assertThat(openCalls()).doesNotContain(id);
    }

    @Test
    void aHandlersRetryCompletesAFailedUndoAndIsAnsweredByItsNewRun() {
        Request sale = Sales.request(app, "/unfinished/sales", inStock);
        till.plan(id, Point.ROW_WRITTEN, Mono.error(new SoldOut()));
        till.plan(id, Point.RELEASE_UNSENT, Mono.error(new TimeoutException("The provider is away")));
        assertThat(sale.send().status()).isEqualTo(410);

        Reply booked = sale.send().is("201");

        assertThat(booked.member("charge")).isEqualTo("2");
        sale.send().replays(booked);
        assertThat(Ledger.of(site, id)).isEqualTo(new Ledger(2, 2, 1, 1, 1));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anUndoGoesOnWhenItsClientLeaves(boolean overHttp) throws Exception {
        CompletableFuture<Boolean> reached = new CompletableFuture<>();
        CompletableFuture<Boolean> left = new CompletableFuture<>();
        till.plan(
                id,
                Point.RELEASE_SENT,
                Mono.fromRunnable(() -> reached.complete(true)).then(Mono.fromFuture(left)));
        Disposable client =
                (overHttp ? post("/unfinished/sales", soldOut) : sales.sellWithoutFinisher(soldOut)).subscribe();
        reached.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);

        client.dispose();
        // A whole request gives the server the time to notice the closed connection.
        Sales.request(app, "/sales", new Purchase(Keys.fresh(), false)).send().is("201");
        left.complete(true);

        awaitRefund();
    }

    private static Mono<?> post(String path, Purchase purchase) {
        return WebClient.create("http://127.0.0.1:" + app.port())
                .post()
                .uri(path)
                .header("Idempotency-Key", purchase.id())
                .bodyValue(purchase)
                .retrieve()
                .toBodilessEntity();
    }

    /** The finisher takes the longest due call first. Once it has booked a later one, it has passed this test's call by. */
    private static void awaitFinisher() {
        Purchase later = new Purchase(Keys.fresh(), false);
        till.plan(later.id(), Point.BEFORE_BOOKING, Mono.error(new CannotAcquireLockException("Deadlock")));
        assertThat(failureOf(sales.sell(later))).isInstanceOf(CannotAcquireLockException.class);
        await().atMost(PATIENCE).until(() -> Ledger.of(site, later.id()), Ledger.BOOKED::equals);
    }

    private void awaitRefund() {
        await().atMost(PATIENCE).untilAsserted(() -> {
            assertThat(Ledger.of(site, id)).isEqualTo(Ledger.REFUNDED);
            assertThat(openCalls()).doesNotContain(id);
        });
    }

    private static List<String> openCalls() {
        return app.bean(IdempotencyRecords.class).listInDoubt(100).stream()
                .map(IdempotencyRecord::key)
                .toList();
    }

    private static Throwable failureOf(Mono<?> call) {
        return call.materialize().block(PATIENCE).getThrowable();
    }

    private static <T> Mono<T> transactional(Mono<T> work) {
        return app.bean(TransactionalOperator.class).transactional(work);
    }

    private static Mono<Void> declined() {
        return Mono.error(new ResponseStatusException(HttpStatus.PAYMENT_REQUIRED));
    }

    private static Mono<?> blocking(Callable<?> work) {
        return Mono.fromCallable(work).subscribeOn(Schedulers.boundedElastic());
    }
}
