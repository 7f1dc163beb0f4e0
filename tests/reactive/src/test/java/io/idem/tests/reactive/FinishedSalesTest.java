package io.idem.tests.reactive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.IdempotencyFinishContext;
import io.idem.Idempotent;
import io.idem.test.StepFailures;
import io.idem.tests.reactive.Till.Point;
import io.idem.tests.reactive.Till.Purchase;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** The finisher calls a reactive method without a request. These are the parts of that which depend on Spring's generation. */
class FinishedSalesTest {

    private static Site site;
    private static App app;

    private final String id = Keys.fresh();

    @BeforeAll
    static void start() {
        site = new Site(Setup.POSTGRES).with("idem.tenant.header", "Tenant");
        app = site.startBare(
                Driver.WEBFLUX,
                Till.class,
                Sales.class,
                SuspendingSales.class,
                SignIn.class,
                TenantInContext.class,
                Invoices.class,
                InvoiceDesk.class);
    }

    @AfterAll
    static void close() {
        site.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/sales", "/suspending/sales"})
    void aLateRetryGetsTheHandlersStatusAndBodyAsAReplay(String path) {
        Request sale = failOnce(path);
        awaitBooking();

        Reply late = App.settled(sale);

        assertThat(late.status()).isEqualTo(201);
        assertThat(late.isReplay()).isTrue();
        assertThat(late.text()).isEqualTo("{\"id\":\"" + id + "\",\"charge\":\"1\"}");
        assertThat(Ledger.of(site, id)).isEqualTo(Ledger.BOOKED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/sales", "/suspending/sales"})
    void aSoldOutItemIsRefundedBeforeTheAnswer(String path) {
        Reply reply = asAnna(Sales.request(app, path, new Purchase(id, true))).send();

        assertThat(reply.status()).isEqualTo(410);
        assertThat(Ledger.of(site, id)).isEqualTo(Ledger.REFUNDED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/sales", "/suspending/sales"})
    void theFinishersRunHasTheCallersNameAndTheApplicationsContext(String path) throws Exception {
        CompletableFuture<Authentication> user = new CompletableFuture<>();
        CompletableFuture<String> tenant = new CompletableFuture<>();
        inFinishersRun(ReactiveSecurityContextHolder.getContext()
                .map(SecurityContext::getAuthentication)
                .doOnNext(user::complete)
                .then(Mono.deferContextual(context -> Mono.just(tenant.complete(context.get("tenant"))))));

        failOnce(path);

        assertThat(tenant.get(10, TimeUnit.SECONDS)).isEqualTo("north");
        assertThat(user.getNow(null).getName()).isEqualTo("anna");
        assertThat(user.getNow(null).getAuthorities()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/sales", "/suspending/sales"})
    void aNestedServiceHasTheClientsCallerTenantAndKey(String path) {
        inFinishersRun(app.bean(Invoices.class).issue());
        failOnce(path);
        awaitBooking();

        assertThat(invoice("anna", "north").isReplay()).isTrue();
        assertThat(invoice("anna", "south").isReplay()).isFalse();
        assertThat(invoice("bert", "north").isReplay()).isFalse();
    }

    @Test
    void theTestHelperFinishesAHandlersCallOnARealDatabase() {
        StepFailures sales = StepFailures.of(
                app.context(),
                key -> asAnna(Sales.request(app, "/sales", new Purchase(key, false)))
                        .send());

        sales.thenFinish((key, point) -> assertThat(Ledger.of(site, key))
                .isEqualTo(point.equals("before step 'CHARGE'") ? Ledger.EMPTY : Ledger.BOOKED));
    }

    private Reply invoice(String user, String tenant) {
        Reply reply =
                App.settled(app.post("/invoices").key(id).header("User", user).header("Tenant", tenant));
        assertThat(reply.status()).isEqualTo(200);
        return reply;
    }

    /** The client's own run fails before it comes to this point. */
    private void inFinishersRun(Mono<?> action) {
        app.bean(Till.class).plan(id, Point.ROW_WRITTEN, action);
    }

    private Request failOnce(String path) {
        app.bean(Till.class).plan(id, Point.BEFORE_BOOKING, Mono.error(new CannotAcquireLockException("Deadlock")));
        Request sale = asAnna(Sales.request(app, path, new Purchase(id, false)));
        assertThat(sale.send().status()).isEqualTo(500);
        return sale;
    }

    private static Request asAnna(Request request) {
        return request.header("User", "anna").header("Tenant", "north");
    }

    private void awaitBooking() {
        await().until(() -> Ledger.of(site, id), Ledger.BOOKED::equals);
    }

    static class SignIn implements WebFilter {

        @Override
        public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
            String name = exchange.getRequest().getHeaders().getFirst("User");
            return chain.filter(exchange)
                    .contextWrite(ReactiveSecurityContextHolder.withAuthentication(
                            new TestingAuthenticationToken(name, "password", "ROLE_BUYER")));
        }
    }

    static class TenantInContext implements IdempotencyFinishContext {

        @Override
        public void run(Call call, Runnable retry) {
            retry.run();
        }

        @Override
        public Map<?, ?> subscriberContext(Call call) {
            return Map.of("tenant", call.tenant());
        }
    }

    static class Invoices {

        @Idempotent(name = "invoice")
        Mono<String> issue() {
            return Mono.just("issued");
        }
    }

    @RestController
    record InvoiceDesk(Invoices invoices) {

        @PostMapping("/invoices")
        Mono<String> issue() {
            return invoices.issue();
        }
    }
}
