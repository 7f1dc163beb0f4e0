package io.idem.tests.services;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.grpc.stub.StreamObserver;
import io.idem.Idempotency;
import io.idem.IdempotencyRecords;
import io.idem.IdempotencySetupException;
import io.idem.IdempotencyTokens;
import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.autoconfigure.IdemAutoConfiguration;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import java.util.Optional;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.SubmissionPublisher;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.Ordered;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** A set-up that could not keep the promise does not start, and says what to do. */
class StartUpTest {

    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(IdemAutoConfiguration.class))
            .withPropertyValues("idem.memory.enabled=true");

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments(DoesNotParse.class, "key does not parse"),
                arguments(UnknownVariable.class, "#ordr, which names no parameter; the parameters are [order]"),
                arguments(BareName.class, "write #order for a parameter"),
                arguments(ConstantKey.class, "all calls would have the same key"),
                arguments(ResultOutsideUnless.class, "lock uses #result"),
                arguments(NoName.class, "needs a name"),
                arguments(TokenWithoutName.class, "needs a name"),
                arguments(HeaderWithoutRequest.class, "has no request. To give the method a business key"),
                arguments(KeyAndSource.class, "both a key and a source"),
                arguments(Private.class, "private, static or final"),
                arguments(Static.class, "private, static or final"),
                arguments(Final.class, "private, static or final"),
                arguments(Reactive.class, "reactive"),
                arguments(Grpc.class, "StreamObserver"),
                arguments(PlainFuture.class, "return a CompletableFuture"),
                arguments(NoUnit.class, "'90', which needs a unit"),
                arguments(NoPlaceholder.class, "absent.window"),
                arguments(NoRecover.class, "no such method with the same parameters"),
                arguments(WrongRecover.class, "not Optional<java.lang.String>"),
                arguments(TransactionOutside.class, "@EnableTransactionManagement"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakenAnnotationStopsTheStart(Class<?> bean, String advice) {
        assertFails(application.withUserConfiguration(bean), bean.getSimpleName() + ".run", advice);
    }

    @Test
    void aPrivateHandlerBesideAGuardedOneStopsIt() {
        assertFails(application.withUserConfiguration(PrivateSibling.class), "method other", "fields null");
    }

    @Test
    void twoUnnamedHandlersOnOneRouteStopIt() {
        assertThatThrownBy(() -> Node.on(Setup.MEMORY).start(SharedRoute.class))
                .hasMessageContainingAll("'POST /hook'", "Give each method a name");
    }

    @Test
    void aLazyBeansMistakeStopsItToo() {
        assertFails(
                application.withBean(NoName.class, NoName::new, definition -> definition.setLazyInit(true)),
                "needs a name");
    }

    @Test
    void aBeanThatWasCreatedTooEarlyForItsProxyStopsIt() {
        assertFails(
                application.withUserConfiguration(Sound.class, NeedsItEarly.class),
                "before Spring could give it a proxy");
    }

    @ParameterizedTest
    @CsvSource({
        "idem.retention=90, needs a unit",
        "idem.retention=0s, a millisecond or more",
        "idem.lease=soon, not a duration",
        "idem.lease=1ms, 100ms or more",
        "idem.operations.pay.wait-for=-1s, idem.operations.pay.wait-for",
        "idem.token.ttl=600, needs a unit",
        "idem.encryption.keys=c2hvcnQ=, idem.encryption.keys[0] must be 16",
        "idem.memory.enabled=false, Add idem-starter-jdbc"
    })
    void aMistakenSettingStopsIt(String setting, String advice) {
        assertFails(application.withPropertyValues(setting), advice);
    }

    @Test
    void richExpressionsPassTheCheck() {
        application.withUserConfiguration(Sound.class).run(context -> {
            Sound sound = context.getBean(Sound.class);
            assertThat(sound.run("a")).isEqualTo(sound.run("a"));
        });
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void theFailureIsReportedWithAnAction(CapturedOutput output) {
        assertThatThrownBy(() -> Node.on(Setup.H2)
                        .with("idem.jdbc.enabled", "false")
                        .withoutWeb()
                        .start())
                .hasRootCauseInstanceOf(IdempotencySetupException.class);
        assertThat(output).contains("APPLICATION FAILED TO START", "idem has no store", "Action:");
    }

    @Test
    void switchedOffEverythingJustRuns() {
        try (Node node =
                Node.on(Setup.H2).with("idem.enabled", "false").withoutWeb().start(Sound.class)) {
            Idempotency.Call<String> call = node.bean(Idempotency.class).call("a", "b", null, String.class);

            assertThat(node.bean(Sound.class).run("a"))
                    .isNotEqualTo(node.bean(Sound.class).run("a"));
            assertThat(call.run(Keys::fresh)).isNotEqualTo(call.run(Keys::fresh));
            assertThat(node.bean(IdempotencyTokens.class).issue("any")).isNotBlank();
            assertThat(node.bean(IdempotencyRecords.class).listInDoubt(1)).isEmpty();
        }
    }

    private static void assertFails(ApplicationContextRunner runner, String... texts) {
        runner.run(
                context -> assertThat(Stream.iterate(context.getStartupFailure(), e -> e != null, Throwable::getCause))
                        .filteredOn(IdempotencySetupException.class::isInstance)
                        .singleElement()
                        .satisfies(failure -> assertThat(failure).hasMessageContainingAll(texts)));
    }

    static class PrivateSibling extends Sound {
        @PostMapping("/other")
        @SuppressWarnings("unused")
        private void other() {}
    }

    @RestController
    static class SharedRoute {
        @PostMapping(path = "/hook", headers = "X-Event=capture")
        @Idempotent(key = "#payment")
        void capture(String payment) {}

        @PostMapping(path = "/hook", headers = "X-Event=refund")
        @Idempotent(key = "#payment")
        void refund(String payment) {}
    }

    static class Sound {
        @Idempotent(
                name = "sound",
                key = "T(java.util.Objects).toString(#order) + {'a', 'bc'}.?[bytes.length > 1].![#this][0]",
                fingerprint = "{size: #order.bytes.length, first: #p0}",
                unless = "#result.empty")
        String run(String order) {
            return Keys.fresh();
        }
    }

    record NeedsItEarly(Sound sound) implements BeanPostProcessor, Ordered {
        @Override
        public int getOrder() {
            return 0;
        }
    }

    static class DoesNotParse {
        @Idempotent(name = "a", key = "#order +")
        void run(String order) {}
    }

    static class UnknownVariable {
        @Idempotent(name = "a", key = "#ordr")
        void run(String order) {}
    }

    static class BareName {
        @Idempotent(name = "a", key = "order.id")
        void run(String order) {}
    }

    static class ConstantKey {
        @Idempotent(name = "a", key = "'order'")
        void run(String order) {}
    }

    static class ResultOutsideUnless {
        @Idempotent(name = "a", key = "#order", lock = "#result")
        void run(String order) {}
    }

    static class NoName {
        @Idempotent(key = "#order")
        void run(String order) {}
    }

    static class HeaderWithoutRequest {
        @Idempotent(name = "a")
        void run(String order) {}
    }

    static class KeyAndSource {
        @Idempotent(name = "a", key = "#order", source = KeySource.CONTENT)
        void run(String order) {}
    }

    static class NoUnit {
        @Idempotent(name = "a", key = "#order", retention = "90")
        void run(String order) {}
    }

    static class NoPlaceholder {
        @Idempotent(name = "a", key = "#order", retention = "${absent.window}")
        void run(String order) {}
    }

    static class NoRecover {
        @Idempotent(name = "a", key = "#order", recover = "find")
        void run(String order) {}
    }

    static class TokenWithoutName {
        @PostMapping("/")
        @Idempotent(source = KeySource.TOKEN)
        void run(String order) {}
    }

    static class Private {
        @SuppressWarnings("unused")
        @Idempotent(name = "a", key = "#order")
        private void run(String order) {}
    }

    static class Static {
        @Idempotent(name = "a", key = "#order")
        static void run(String order) {}
    }

    static class Final {
        @Idempotent(name = "a", key = "#order")
        final void run(String order) {}
    }

    static class Reactive {
        @Idempotent(name = "a", key = "#order")
        Flow.Publisher<String> run(String order) {
            return new SubmissionPublisher<>();
        }
    }

    static class Grpc {
        @Idempotent(name = "a", key = "#order", fingerprint = "#order")
        void run(String order, StreamObserver<String> reply) {}
    }

    static class PlainFuture {
        @Idempotent(name = "a", key = "#order")
        Future<String> run(String order) {
            return null;
        }
    }

    static class WrongRecover {
        @Idempotent(name = "a", key = "#order", recover = "find")
        String run(String order) {
            return order;
        }

        Optional<Integer> find(String order) {
            return Optional.empty();
        }
    }

    @EnableTransactionManagement(order = 0)
    static class TransactionOutside {
        @Transactional
        @Idempotent(name = "a", key = "#order", lock = "#order")
        void run(String order) {}
    }
}
