package example;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.UUID;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationContext;
import org.springframework.test.web.reactive.server.WebTestClient;

public abstract class Repeats {

    @Autowired
    private ApplicationContext context;

    @Test
    void aRepeatGetsTheFirstAnswer() {
        String key = UUID.randomUUID().toString();
        Supplier<String> order = () -> WebTestClient.bindToApplicationContext(context)
                .build()
                .post()
                .uri("/orders")
                .header("Idempotency-Key", key)
                .exchange()
                .expectStatus()
                .isOk()
                .expectBody(String.class)
                .returnResult()
                .getResponseBody();

        assertThat(order.get()).startsWith("order").isEqualTo(order.get());
    }
}
