package io.idem.tests.reactive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.idem.Idempotency;
import io.idem.IdempotencyException.OutcomeUnknown;
import io.idem.Idempotent;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.r2dbc.h2.H2Connection;
import io.r2dbc.spi.Connection;
import io.r2dbc.spi.ConnectionFactories;
import io.r2dbc.spi.ConnectionFactory;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.r2dbc.connection.R2dbcTransactionManager;
import org.springframework.r2dbc.connection.lookup.AbstractRoutingConnectionFactory;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** What is not built stops the start, and says so. */
class StartUpTest {

    static List<Arguments> mistakes() {
        return List.of(
                arguments(Driver.WEBFLUX, PlainHandler.class, "would block an event loop"),
                arguments(Driver.WEBFLUX, PlainService.class, "cannot tell its caller"),
                arguments(Driver.WEBFLUX, WrappedFlux.class, "Mono<ResponseEntity>"),
                arguments(Driver.WEBFLUX, ReactiveParameter.class, "reactive parameter"),
                arguments(Driver.WEBFLUX, EmptyRecover.class, "cannot tell a call that is done"),
                arguments(Driver.WEBFLUX, BlockingRecover.class, "and not Mono<java.lang.String>"),
                arguments(Driver.WEBFLUX, UnwatchedManager.class, "cannot see what the transactions"),
                arguments(Driver.WEBFLUX, Routing.class, "may choose a database"),
                arguments(Driver.BLOCKING, JdbcTransaction.class, "its transaction manager is not"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakeStopsTheStart(Driver driver, Class<?> bean, String advice) {
        try (Site site = new Site(Setup.H2)) {
            assertThatThrownBy(() -> site.startBare(driver, bean)).hasStackTraceContaining(advice);
        }
    }

    @Test
    void aMissingTableAndARuleWithoutAHandlerStopTheStart() {
        try (Site site = new Site(Setup.POSTGRES).with("idem.r2dbc.initialize-schema", "embedded")) {
            assertThatThrownBy(() -> site.start(Driver.WEBFLUX))
                    .hasMessageContainingAll("io/idem/r2dbc/schema-postgresql.sql", "CREATE TABLE");
            site.with("idem.r2dbc.initialize-schema", "always").with("idem.http.rules[0].paths", "/nothing/**");
            assertThatThrownBy(() -> site.start(Driver.WEBFLUX)).hasMessageContaining("matches no handler");
        }
    }

    @Test
    void theBlockingApiRefusesReactiveWorkAndEventLoops() {
        try (Site site = new Site(Setup.POSTGRES)) {
            Idempotency blocking = site.startBare(Driver.WEBFLUX).bean(Idempotency.class);

            assertThatThrownBy(() -> blocking.call("a", "key", null, Mono.class))
                    .hasMessageContaining("ReactiveIdempotency");
            assertThatThrownBy(Mono.fromRunnable(() -> blocking.run("a", "key", null, () -> {}))
                            .subscribeOn(Schedulers.parallel())::block)
                    .hasMessageContaining("on the event loop");
            // It has got as far as making its claim's random owner.
            assertThat(Strict.takeBlockings()).allMatch(each -> each.contains("Identity.claim"));
        }
    }

    @Test
    void besideJdbcAFailedReactiveCallIsInDoubtSinceItsWritesCannotBeFollowed() {
        try (Site site = new Site(Setup.POSTGRES)) {
            OnAnotherThread service =
                    site.startBare(Driver.BLOCKING, OnAnotherThread.class).bean(OnAnotherThread.class);

            assertThatThrownBy(service.writeAndFail("key").retry(1)::block).isInstanceOf(OutcomeUnknown.class);

            assertThat(site.rows("key")).isOne();
        }
    }

    @Test
    void codeThatNothingGuardsIsLeftAsItWas() {
        try (Site site = new Site(Setup.H2).with("spring.r2dbc.pool.enabled", "false")) {
            ConnectionFactory connections = site.startBare(Driver.WEBFLUX).bean(ConnectionFactory.class);
            Connection connection = Mono.from(connections.create()).block();
            assertThat(connection).isInstanceOf(H2Connection.class);
            Mono.from(connection.close()).block();

            App ruled = site.with("idem.http.rules[0].paths", "/leased").start(Driver.BLOCKING, Report.class);
            assertThat(ruled.post("/report").send().is("200").text()).isEqualTo("true");
        }
    }

    @RestController
    static class Report {
        @PostMapping("/report")
        @Transactional
        Mono<String> report() {
            return Mono.just(String.valueOf(TransactionSynchronizationManager.isActualTransactionActive()));
        }
    }

    @Test
    void switchedOffEveryCallAndStepJustRuns() {
        try (Site site = new Site(Setup.POSTGRES).with("idem.enabled", "false")) {
            App app = site.start(Driver.WEBFLUX);
            Script script = Script.of("step");
            Request request = app.post("/token")
                    .key(app.post("/idem/tokens/form").send().member("token"))
                    .json(script.json());

            request.send().is("201");
            request.send().is("201");

            assertThat(site.gateway.charges(script.order())).isEqualTo(2);
        }
    }

    static class OnAnotherThread {

        private final JdbcTemplate jdbc;

        OnAnotherThread(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @Idempotent(name = "a", key = "#key")
        Mono<Void> writeAndFail(String key) {
            return Mono.fromRunnable(() -> jdbc.update("INSERT INTO effect VALUES (?)", key))
                    .subscribeOn(Schedulers.boundedElastic())
                    .then(Mono.error(new IllegalStateException()));
        }
    }

    @RestController
    static class PlainHandler {
        @PostMapping("/a")
        @Idempotent
        String run() {
            return "";
        }
    }

    static class PlainService {
        @Idempotent(name = "a", key = "#key")
        String run(String key) {
            return key;
        }
    }

    @RestController
    static class WrappedFlux {
        @PostMapping("/a")
        @Idempotent
        ResponseEntity<Flux<String>> run() {
            return ResponseEntity.ok(Flux.empty());
        }
    }

    static class ReactiveParameter {
        @Idempotent(name = "a", key = "#key")
        Mono<String> run(String key, Mono<String> body) {
            return body;
        }
    }

    static class EmptyRecover {
        @Idempotent(name = "a", key = "#key", recover = "find")
        Mono<Void> run(String key) {
            return Mono.empty();
        }

        Mono<Void> find(String key) {
            return Mono.empty();
        }
    }

    static class BlockingRecover {
        @Idempotent(name = "a", key = "#key", recover = "find")
        Mono<String> run(String key) {
            return Mono.empty();
        }

        Optional<String> find(String key) {
            return Optional.empty();
        }
    }

    static class JdbcTransaction {
        @Idempotent(name = "a", key = "#key")
        @Transactional
        Mono<Void> run(String key) {
            return Mono.empty();
        }
    }

    static class UnwatchedManager extends JdbcTransaction {
        @Bean
        static R2dbcTransactionManager transactions() {
            return new R2dbcTransactionManager(ConnectionFactories.get("r2dbc:h2:mem:///other"));
        }
    }

    static class Routing extends AbstractRoutingConnectionFactory {

        Routing() {
            setTargetConnectionFactories(Map.of());
            setDefaultTargetConnectionFactory(ConnectionFactories.get("r2dbc:h2:mem:///other"));
        }

        @Override
        protected Mono<Object> determineCurrentLookupKey() {
            return Mono.empty();
        }
    }
}
