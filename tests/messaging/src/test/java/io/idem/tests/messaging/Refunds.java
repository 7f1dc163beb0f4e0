package io.idem.tests.messaging;

// docs:listener
import io.idem.Idempotent;
import org.springframework.amqp.rabbit.annotation.Queue;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.amqp.support.converter.Jackson2JsonMessageConverter;
import org.springframework.amqp.support.converter.MessageConverter;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;

@Component
class Refunds {

    record Refunded(String id, String payment, long cents) {}

    private final JdbcClient db;

    Refunds(JdbcClient db) {
        this.db = db;
    }

    @RabbitListener(queuesToDeclare = @Queue("refunds"))
    @Idempotent(name = "refunded", key = "#event.id")
    @Transactional
    void on(Refunded event) {
        db.sql("INSERT INTO ledger VALUES (:payment, 'REFUNDED', :cents)")
                .paramSource(event)
                .update();
    }

    @Bean
    static MessageConverter jsonMessages() {
        return new Jackson2JsonMessageConverter(); // on Boot 4: JacksonJsonMessageConverter
    }
}
// docs:end
