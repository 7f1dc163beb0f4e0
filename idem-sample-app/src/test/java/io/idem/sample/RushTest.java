package io.idem.sample;

import static io.idem.sample.support.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.sample.order.OrderNumbers;
import io.idem.sample.order.OrderState;
import io.idem.sample.provider.Provider;
import io.idem.sample.support.Client;
import io.idem.sample.support.Client.Answer;
import io.idem.sample.support.Crowd;
import io.idem.sample.support.Shop;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import io.idem.testservers.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The shop on real servers. The profile for MySQL runs on MariaDB. */
class RushTest {

    @ParameterizedTest
    @CsvSource({"postgres, versioned", "'postgres,redis', locking", "'mysql,redis', versioned", "mysql, locking"})
    void twoHundredBuyersClickingThreeTimesForFiftyItemsLeaveFiftyOrdersAndNoStock(String profiles, String stock) {
        Database database =
                (profiles.startsWith("postgres") ? DatabaseServer.postgres() : DatabaseServer.mariadb()).newDatabase();
        Map<String, String> settings = new HashMap<>(RedisServer.shared().properties());
        settings.putAll(Map.of("spring.profiles.active", profiles, "shop.stock", stock, "idem.namespace", profiles));
        settings.put("server.tomcat.accept-count", "600");
        try (Shop shop = Shop.start(database, settings)) {
            List<Answer> answers =
                    Crowd.atOnce(600, click -> orderAsTheHelperWould(shop.as("buyer" + (1 + click / 3))));

            assertThat(shop.ordersOf("poster")).isEqualTo(50);
            assertThat(shop.stockOf("poster")).isZero();
            assertThat(shop.sql("SELECT buyer FROM shop_order")
                            .query(String.class)
                            .list())
                    .doesNotHaveDuplicates();
            assertThat(answers).filteredOn(answer -> answer.status() == 201).hasSize(150);
            assertThat(answers)
                    .filteredOn(answer -> answer.text("code").equals("sold-out"))
                    .hasSize(450);
            for (int first = 0; first < 600; first += 3) {
                assertThat(answers.subList(first, first + 3))
                        .extracting(Answer::body)
                        .containsOnly(answers.get(first).body());
            }
            theOtherLayersWorkOnThisDatabase(shop);
        }
    }

    private static Answer orderAsTheHelperWould(Client buyer) {
        Set<String> passing = Set.of("in-flight", "resource-busy", "store-unavailable");
        return await().atMost(Duration.ofMinutes(3))
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .ignoreExceptionsMatching(networkError -> networkError.getCause() instanceof IOException)
                .until(() -> buyer.order("poster", "rush"), answer -> !passing.contains(answer.text("code")));
    }

    private static void theOtherLayersWorkOnThisDatabase(Shop shop) {
        Client buyer = shop.as("buyer999");
        String form = "number=" + shop.bean(OrderNumbers.class).next() + "&sku=mug&quantity=1";
        String order = buyer.checkout(form).location().replaceAll(".*/", "");
        assertThat(buyer.checkout(form).location()).endsWith(order + "?known");
        assertThat(buyer.checkout("number=" + shop.bean(OrderNumbers.class).next() + "&sku=mug&quantity=1")
                        .location())
                .contains("/checkout/again");
        buyer.order("mug", "look-alike");
        buyer.payAndLoseTheAnswer(order);
        shop.makeDue(order);
        eventually(() -> assertThat(shop.stateOf(order)).isEqualTo(OrderState.PAID));
        shop.bean(Provider.class).charge("second", order, 1200, true);

        assertThat(shop.as("staff").post("/staff/queue/reconcile").status()).isEqualTo(302);

        assertThat(shop.stateOf(order)).isEqualTo(OrderState.PAID);
        assertThat(shop.count("provider_payment WHERE refunds = 1")).isOne();
        assertThat(shop.as("staff").get("/staff/queue").body()).contains("buyer999 ordered 1 × mug twice");
        eventually(() -> assertThat(buyer.get("/api/points").text("points")).isEqualTo("12"));

        String cancelled = buyer.order("notebook", "cancelled").text("number");
        buyer.payAndLoseTheAnswer(cancelled);
        shop.as("staff").postForm("/staff/case/cancel", "id=any&order=" + cancelled);
        assertThat(buyer.pay(cancelled).text("code")).isEqualTo("order-closed");
        assertThat(shop.count("provider_payment WHERE refunds = 1")).isEqualTo(2);
    }
}
