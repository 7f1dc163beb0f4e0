package example;

import io.idem.Idempotent;
import io.idem.testservers.RedisServer;
import java.util.HashMap;
import java.util.UUID;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;

@EnableAutoConfiguration
class Worker {

    record Receipt(UUID id, int cents) {}

    static ConfigurableApplicationContext start(Class<?> bean) {
        return new SpringApplicationBuilder(Worker.class, bean)
                .properties(new HashMap<>(RedisServer.shared().properties()))
                .run();
    }

    static class Credits {
        private final JdbcTemplate jdbc;

        Credits(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
            jdbc.execute("CREATE TABLE credit (payment VARCHAR(40))");
        }

        @Idempotent(name = "credit", key = "#payment")
        @Transactional
        void credit(String payment) {
            jdbc.update("INSERT INTO credit VALUES (?)", payment);
        }
    }

    static class Refunds {
        @Idempotent(name = "refund", key = "#payment")
        Receipt refund(String payment, int cents) {
            return new Receipt(UUID.randomUUID(), cents);
        }
    }
}
