package io.idem.tests.finishing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.idem.IdempotencySetupException;
import io.idem.IdempotencyTenantResolver;
import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.autoconfigure.IdemAutoConfiguration;
import io.idem.tests.support.Node;
import io.idem.tests.support.OnOneBootLine;
import io.idem.tests.support.Setup;
import jakarta.servlet.http.HttpServletRequest;
import java.io.InputStream;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Scope;
import org.springframework.ui.Model;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.ModelAndView;

/** An application whose calls the finisher could not retry does not start, and says what to do. */
@OnOneBootLine
class FinisherStartUpTest {

    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(IdemAutoConfiguration.class))
            .withPropertyValues("idem.memory.enabled=true", "idem.caller.header=X-Api-Key");

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments(TakesRequest.class, "put @Idempotent on a service method"),
                arguments(TakesModel.class, "Model parameter is not plain data"),
                arguments(TakesStream.class, "InputStream parameter is not plain data"),
                arguments(TakesLambda.class, "Callable parameter is not plain data"),
                arguments(TakesCredentials.class, "holds credentials"),
                arguments(TakesApiKey.class, "holds credentials"),
                arguments(ReturnsFuture.class, "could not turn this method"),
                arguments(ReturnsView.class, "could not turn this method"),
                arguments(ByContent.class, "finishAfter needs a key"),
                arguments(Prototype.class, "needs a singleton bean"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMethodThatTheFinisherCouldNotCallStopsTheStart(Class<?> bean, String advice) {
        assertFails(application.withUserConfiguration(bean), bean.getSimpleName() + ".run", advice);
    }

    @Test
    void tenantsWithoutAFinishContextStopIt() {
        assertFails(
                application
                        .withUserConfiguration(Sound.class)
                        .withBean(IdempotencyTenantResolver.class, () -> () -> "anna"),
                "has tenants",
                "Add an IdempotencyFinishContext");
    }

    @Test
    void aRoutingDataSourceWithoutAFinishContextStopsIt() {
        assertThatThrownBy(() -> new ShopRig(Node.on(Setup.H2).withoutWeb(), TenantDatabases.class))
                .rootCause()
                .hasMessageContainingAll("a routing data source", "Add an IdempotencyFinishContext");
    }

    private static void assertFails(ApplicationContextRunner runner, String... texts) {
        runner.run(context -> assertThat(
                        Stream.iterate(context.getStartupFailure(), Objects::nonNull, Throwable::getCause))
                .filteredOn(IdempotencySetupException.class::isInstance)
                .singleElement()
                .satisfies(failure -> assertThat(failure).hasMessageContainingAll(texts)));
    }

    static class Sound {
        @Idempotent(name = "run", key = "#key", finishAfter = "1m")
        void run(String key) {}
    }

    @Scope("prototype")
    static class Prototype {
        @Idempotent(name = "run", key = "#key", finishAfter = "1m")
        void run(String key) {}
    }

    static class TakesStream {
        @Idempotent(name = "run", key = "#key", fingerprint = "#key", finishAfter = "1m")
        void run(String key, InputStream file) {}
    }

    static class TakesLambda {
        @Idempotent(name = "run", key = "#key", fingerprint = "#key", finishAfter = "1m")
        void run(String key, Callable<String> work) {}
    }

    @RestController
    static class TakesRequest {
        @PostMapping("/run")
        @Idempotent(finishAfter = "1m")
        void run(HttpServletRequest request) {}
    }

    @RestController
    static class TakesModel {
        @PostMapping("/run")
        @Idempotent(finishAfter = "1m")
        void run(Model model) {}
    }

    @RestController
    static class TakesCredentials {
        @PostMapping("/run")
        @Idempotent(finishAfter = "1m")
        void run(@RequestHeader("Authorization") String token) {}
    }

    @RestController
    static class TakesApiKey {
        @PostMapping("/run")
        @Idempotent(finishAfter = "1m")
        void run(@RequestHeader("x-api-key") String secret) {}
    }

    @RestController
    static class ReturnsFuture {
        @PostMapping("/run")
        @Idempotent(finishAfter = "1m")
        CompletableFuture<String> run() {
            return new CompletableFuture<>();
        }
    }

    @RestController
    static class ReturnsView {
        @PostMapping("/run")
        @Idempotent(finishAfter = "1m")
        ModelAndView run() {
            return new ModelAndView();
        }
    }

    @RestController
    static class ByContent {
        @PostMapping("/run")
        @Idempotent(source = KeySource.CONTENT, finishAfter = "1m")
        void run() {}
    }
}
