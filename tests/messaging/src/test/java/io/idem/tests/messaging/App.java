package io.idem.tests.messaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.idem.Idempotency;
import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecords;
import io.idem.testservers.ChildJvm;
import io.idem.testservers.RunningApplication;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.CannotGetJdbcConnectionException;

/** A Spring Boot application, made of the given beans and a {@link Ledger}. */
final class App extends RunningApplication {

    private App(ConfigurableApplicationContext context) {
        super(context);
    }

    static App start(Map<String, String> settings, Class<?>... beans) {
        return new App(builder(Base.class, beans).run(arguments(settings).toArray(String[]::new)));
    }

    /** Starts the application in a JVM of its own, with the settings as system properties. */
    static ChildJvm startChild(Map<String, String> settings, Class<?>... beans) {
        List<String> options = arguments(settings).stream()
                .map(each -> "-D" + each.substring(2))
                .toList();
        return ChildJvm.start(
                App.class, options, Stream.of(beans).map(Class::getName).toList());
    }

    public static void main(String[] beans) throws ClassNotFoundException {
        SpringApplicationBuilder application = builder(Base.class);
        for (String bean : beans) {
            application.sources(Class.forName(bean));
        }
        application.run();
    }

    @SafeVarargs
    static Map<String, String> settings(Map<String, String>... parts) {
        Map<String, String> all = new HashMap<>();
        for (Map<String, String> part : parts) {
            all.putAll(part);
        }
        return all;
    }

    static void eventually(Callable<Boolean> condition) {
        await().atMost(Duration.ofSeconds(60))
                .pollInterval(Duration.ofMillis(30))
                .ignoreException(CannotGetJdbcConnectionException.class)
                .until(condition);
    }

    int credits(PaymentReceived event) {
        return bean(Ledger.class).credits(event);
    }

    void awaitCredit(PaymentReceived event) {
        eventually(() -> credits(event) > 0);
    }

    /** Keeps the event's key in flight, as another node's call would. That call ends without an effect. */
    AutoCloseable occupy(PaymentReceived event) {
        CompletableFuture<Void> claimed = new CompletableFuture<>();
        CompletableFuture<Void> released = new CompletableFuture<>();
        Runnable call = () -> bean(Idempotency.class).run("payment-received", event.paymentId(), event, () -> {
            claimed.complete(null);
            released.join();
            throw new IllegalStateException("The other node gives up");
        });
        CompletableFuture<Void> ended = CompletableFuture.runAsync(call, task -> new Thread(task).start());
        CompletableFuture.anyOf(claimed, ended).join();
        return () -> {
            released.complete(null);
            eventually(ended::isDone);
        };
    }

    /** Leaves the event's call in doubt, with the usual retention. */
    void leaveInDoubt(PaymentReceived event) {
        // A listener's request is the list of its arguments.
        assertThatThrownBy(() -> bean(Idempotency.class)
                        .run("payment-received", event.paymentId(), List.of(event), () -> {
                            bean(Ledger.class).credit(event);
                            throw new IllegalStateException("It fails after its write has committed");
                        }))
                .hasMessageContaining("has committed");
        assertThat(outlastsItsRetention(event)).isFalse();
    }

    boolean outlastsItsRetention(PaymentReceived event) {
        return recordOf(event).expiresAt().isAfter(Instant.now().plus(Duration.ofDays(1000)));
    }

    IdempotencyRecord recordOf(PaymentReceived event) {
        return bean(IdempotencyRecords.class)
                .find("payment-received", event.paymentId(), null)
                .orElseThrow();
    }

    private static List<String> arguments(Map<String, String> settings) {
        return settings.entrySet().stream()
                .map(setting -> "--" + setting.getKey() + "=" + setting.getValue())
                .toList();
    }

    @EnableAutoConfiguration
    @Import(Ledger.class)
    static class Base {}
}
