package io.idem.tests.effects;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.WhenInDoubt;
import io.idem.tests.bank.Rig;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.idem.testservers.Gateway;
import io.idem.testservers.Gateway.Act;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.core.env.Environment;
import org.springframework.dao.OptimisticLockingFailureException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** The steps that the docs show. */
class StepRecipesTest {

    record NewOrder(String name) {}

    record Charge(String id) {}

    record Order(String name, String charge) {}

    @AutoClose
    private final Gateway server = new Gateway();

    private final String key = Keys.fresh();

    @ParameterizedTest
    @ValueSource(strings = {"/orders", "/looked-up"})
    void aChargeWithoutAnAnswerAndAFailedBookingEndInOneOrder(String path) {
        try (Rig rig = Rig.start(
                Node.on(Setup.POSTGRES).with("gateway", server.url("")), Shop.class, Provider.class, Orders.class)) {
            Request order = rig.post(path, key).json("{\"name\":\"" + key + "\"}");
            server.plan("card", Act.FAIL_504);

            order.send().is("500");
            order.send().is("500");
            rig.assertReplays(order, key, order.send().is("200"));

            assertThat(server.charges("card")).isOne();
        }
    }

    @RestController
    static class Shop {
        private final Idempotency idempotency;
        private final Provider gateway;
        private final Orders orders;

        Shop(Idempotency idempotency, Provider gateway, Orders orders) {
            this.idempotency = idempotency;
            this.gateway = gateway;
            this.orders = orders;
        }

        // docs:step
        @PostMapping("/orders")
        @Idempotent
        @Transactional
        Order place(@RequestBody NewOrder order) {
            Charge charge = idempotency
                    .step("charge", Charge.class)
                    .whenInDoubt(WhenInDoubt.RERUN) // the gateway never charges twice for one key
                    .run(key -> gateway.charge(key, order));
            return orders.book(order, charge); // if this fails, the retry gets the same Charge
        }
        // docs:end

        @PostMapping("/looked-up")
        @Idempotent
        @Transactional
        Order placeWithLookUp(@RequestBody NewOrder order) {
            // docs:step-recover
            Charge charge = idempotency
                    .step("charge", Charge.class)
                    .recover(key -> gateway.find(key)) // an Optional; throws if it cannot tell
                    .run(key -> gateway.charge(key, order));
            // docs:end
            return orders.book(order, charge);
        }
    }

    static class Provider {
        private final RestClient client;

        Provider(RestClient.Builder builder, Environment settings) {
            client = builder.baseUrl(settings.getProperty("gateway") + "/keyed/card")
                    .build();
        }

        Charge charge(String key, NewOrder order) {
            client.post()
                    .header("Idempotency-Key", key)
                    .body(order.name())
                    .retrieve()
                    .toBodilessEntity();
            return new Charge(key);
        }

        Optional<Charge> find(String key) {
            return "0".equals(client.get().retrieve().body(String.class))
                    ? Optional.empty()
                    : Optional.of(new Charge(key));
        }
    }

    static class Orders {
        private final JdbcTemplate jdbc;
        private final AtomicBoolean hasFailed = new AtomicBoolean();

        Orders(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        Order book(NewOrder order, Charge charge) {
            jdbc.update("INSERT INTO effect (name) VALUES (?)", order.name());
            if (!hasFailed.getAndSet(true)) {
                throw new OptimisticLockingFailureException("The first booking fails");
            }
            return new Order(order.name(), charge.id());
        }
    }
}
