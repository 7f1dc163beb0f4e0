package io.idem.tests.reactive;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.Idempotent;
import io.idem.ReactiveIdempotency;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import org.junit.jupiter.api.Test;
import org.springframework.core.env.Environment;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

class RecipeTest {

    record NewOrder(String id) {}

    record Charge(String number) {}

    record Order(String id, Charge charge) {}

    @Test
    void aRetryGoesOnAfterTheCharge() {
        try (Site site = new Site(Setup.POSTGRES)) {
            App app = site.startBare(Driver.WEBFLUX, Checkout.class, Cards.class, Orders.class);
            String id = Keys.fresh();
            Request order = app.post("/orders").key(id).json("{\"id\":\"" + id + "\"}");
            site.jdbc.execute("ALTER TABLE effect ADD CONSTRAINT closed CHECK (false)");

            order.send().is("500");
            site.jdbc.execute("ALTER TABLE effect DROP CONSTRAINT closed");
            Reply booked = order.send().is("200");

            order.send().replays(booked);
            assertThat(site.rows(id)).isOne();
            assertThat(site.gateway.charges(id)).isOne();
        }
    }

    @RestController
    static class Checkout {

        private final ReactiveIdempotency idempotency;
        private final Cards gateway;
        private final Orders orders;

        Checkout(ReactiveIdempotency idempotency, Cards gateway, Orders orders) {
            this.idempotency = idempotency;
            this.gateway = gateway;
            this.orders = orders;
        }

        // docs:reactive-first
        @PostMapping("/orders")
        @Idempotent
        @Transactional // the saved answer commits together with your rows
        Mono<Order> place(@RequestBody NewOrder order) {
            return idempotency // a ReactiveIdempotency
                    .step("charge", Charge.class)
                    .run(key -> gateway.charge(key, order))
                    .flatMap(charge -> orders.book(order, charge));
        }
        // docs:end
    }

    record Cards(WebClient.Builder client, Environment settings) {

        Mono<Charge> charge(String key, NewOrder order) {
            return client.build()
                    .post()
                    .uri(settings.getRequiredProperty("gateway") + "/charges/" + order.id())
                    .header("Idempotency-Key", key)
                    .retrieve()
                    .bodyToMono(String.class)
                    .map(Charge::new);
        }
    }

    record Orders(DatabaseClient database) {

        Mono<Order> book(NewOrder order, Charge charge) {
            return database.sql("INSERT INTO effect VALUES (:id)")
                    .bind("id", order.id())
                    .then()
                    .thenReturn(new Order(order.id(), charge));
        }
    }
}
