package io.idem.tests.messaging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.testservers.Database;
import io.idem.testservers.RabbitServer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.amqp.core.MessageBuilder;
import org.springframework.jdbc.core.simple.JdbcClient;

class ListenerRecipeTest {

    @Test
    void aMessageThatComesAgainIsBookedOnceAndAnotherUnderItsKeyIsHeld() {
        try (App app = App.start(
                App.settings(Database.h2().properties(), RabbitServer.shared().properties()), Refunds.class)) {
            JdbcClient db = app.bean(JdbcClient.class);
            db.sql("CREATE TABLE ledger (payment VARCHAR(64), status VARCHAR(20), cents BIGINT)")
                    .update();
            Rabbit rabbit = new Rabbit(app);

            for (int cents : List.of(1200, 1200, 999)) {
                String json = "{\"id\":\"r1\",\"payment\":\"p1\",\"cents\":" + cents + "}";
                rabbit.send(
                        "refunds",
                        MessageBuilder.withBody(json.getBytes(UTF_8))
                                .setContentType("application/json")
                                .build());
            }

            App.eventually(() -> rabbit.waiting("idem.held.refunds") == 1);
            assertThat(db.sql("SELECT cents FROM ledger").query(Long.class).list())
                    .containsExactly(1200L);
        }
    }
}
