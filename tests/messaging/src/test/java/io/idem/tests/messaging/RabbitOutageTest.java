package io.idem.tests.messaging;

import static io.idem.tests.messaging.App.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import io.idem.testservers.RabbitServer;
import io.idem.testservers.TcpProxy;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class RabbitOutageTest {

    /** Each of these settings alone makes Spring drop a message whose listener fails. */
    private static final Map<String, String> GIVE_UP_SOON = Map.of(
            "spring.rabbitmq.listener.simple.default-requeue-rejected", "false",
            "spring.rabbitmq.listener.simple.retry.enabled", "true",
            "spring.rabbitmq.listener.simple.retry.initial-interval", "10ms",
            "spring.datasource.hikari.connection-timeout", "250");

    @Test
    void aMessageOutlastsADatabaseOutageUnderSettingsThatDropFailures(CapturedOutput log) {
        Database database = DatabaseServer.postgres().newDatabase();
        try (TcpProxy network = TcpProxy.to(database.host(), database.port());
                App app = App.start(
                        App.settings(
                                database.via(network).properties(),
                                RabbitServer.shared().properties(),
                                GIVE_UP_SOON),
                        RabbitRecipes.class)) {
            Rabbit rabbit = new Rabbit(app);
            PaymentReceived event = PaymentReceived.fresh();
            PaymentReceived failing = PaymentReceived.fresh();
            app.bean(Ledger.class).failFor(failing, 100);

            network.refuse();
            network.cut();
            rabbit.send("payments", event, failing);
            eventually(() -> RabbitContract.tries(log, "payments") >= 2);
            network.accept();

            rabbit.assertAllAcknowledged("payments");
            assertThat(log).contains("store-unavailable");
            assertThat(app.credits(event)).isOne();
            assertThat(app.credits(failing)).as("dropped, as without idem").isZero();
        }
    }
}
