package io.idem.tests.cost;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.idem.IdempotencyException.InFlight;
import io.idem.Idempotent;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.idem.tests.support.Threads;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.boot.web.error.ErrorAttributeOptions;
import org.springframework.boot.web.servlet.error.DefaultErrorAttributes;
import org.springframework.boot.web.servlet.error.ErrorAttributes;
import org.springframework.context.annotation.Bean;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.WebRequest;

/** Two nodes with Redis before their table. */
class CopiesTest {

    @Test
    void aQuickCallsCopyIsThereWhenItAnswers() {
        Map<String, String> stores = Setup.BOTH.fresh();
        try (Node node = counted(stores)) {
            String key = Keys.fresh();
            String answer = node.bean(Shop.class).order(key, () -> {});
            node.bean(SqlCounter.class).take();

            assertThat(node.bean(Shop.class).order(key, () -> {})).isEqualTo(answer);
            assertThat(node.bean(SqlCounter.class).take().connections()).isZero();
        }
    }

    @Test
    void aSlowCallKeepsItsRepeatsFromTheDatabaseAndItsCopyIsThereWhenItAnswers() {
        Map<String, String> stores = Setup.BOTH.fresh();
        try (Node node = Node.on(stores).withoutWeb().start(Shop.class);
                Node other = counted(stores)) {
            String key = Keys.fresh();
            Shop there = other.bean(Shop.class);

            String answer = node.bean(Shop.class)
                    .order(
                            key,
                            () -> awaitWithoutConnection(
                                    other,
                                    () -> assertThatThrownBy(() -> Threads.start(() -> there.order(key, () -> {}))
                                                    .join())
                                            .hasCauseInstanceOf(InFlight.class)));

            assertThat(there.order(key, () -> {})).isEqualTo(answer);
            assertThat(other.bean(SqlCounter.class).take().connections()).isZero();
        }
    }

    @Test
    void anErrorPageIsInRedisWhenItsCallerSeesIt() {
        try (Node node = Node.on(Setup.BOTH).start(SoldOut.class)) {
            Request request = node.post("/sold-out").key(Keys.fresh());
            Reply first = request.send().is("410");

            request.send().replays(first);
        }
    }

    @RestController
    static class SoldOut {

        @PostMapping("/sold-out")
        @Idempotent
        void order(HttpServletResponse response) throws IOException {
            response.sendError(410);
        }

        /** Each rendering differs, so only a stored page can equal the first. */
        @Bean
        ErrorAttributes errorAttributes() {
            return new DefaultErrorAttributes() {
                @Override
                public Map<String, Object> getErrorAttributes(WebRequest request, ErrorAttributeOptions options) {
                    return Map.of("incident", Keys.fresh());
                }
            };
        }
    }

    private static void awaitWithoutConnection(Node node, Runnable repeat) {
        await().pollInSameThread().until(() -> {
            node.bean(SqlCounter.class).take();
            repeat.run();
            return node.bean(SqlCounter.class).take().connections() == 0;
        });
    }

    private static Node counted(Map<String, String> stores) {
        return Node.on(stores)
                .with("idem.jdbc.trust-wrappers", "true")
                .with("idem.jdbc.purge-interval", "0s")
                .withoutWeb()
                .start(Shop.class, SqlCounter.class);
    }

    static class Shop {

        @Idempotent(name = "order", key = "#key", fingerprint = "#key", waitFor = "0s")
        @Transactional
        String order(String key, Runnable work) {
            work.run();
            return Keys.fresh();
        }
    }
}
