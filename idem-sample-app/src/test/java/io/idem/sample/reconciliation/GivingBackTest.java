package io.idem.sample.reconciliation;

import static io.idem.sample.support.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.sample.order.OrderState;
import io.idem.sample.support.Client;
import io.idem.sample.support.Crowd;
import io.idem.sample.support.Shop;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What an order has taken comes back once, when staff refund or cancel the order. */
class GivingBackTest {

    private final Shop shop = Shop.shared();
    private final List<Client> staff =
            List.of(shop.as("staff"), Shop.secondNode().as("staff"));
    private final Client buyer = shop.newBuyer();
    private final String sku = shop.newProduct(10);
    private final String order = buyer.order(sku, "first").text("number");

    @Test
    void staffWhoRefundAtOnceGiveBackTheMoneyTheStockThePointsAndTheLimitOnce() {
        shop.sql("UPDATE product SET per_buyer = 1 WHERE sku = ?", sku).update();
        buyer.pay(order);
        eventually(() -> assertThat(points()).isEqualTo("10"));
        String payment = shop.chargeOf(order);

        Crowd.atOnce(4, i -> refund(staff.get(i % 2), payment));
        shop.callback(payment, order, "REFUNDED");

        assertThat(shop.count("provider_payment WHERE id = ? AND refunds = 1", payment))
                .isOne();
        assertThat(shop.stockOf(sku)).isEqualTo(10);
        assertThat(points()).isEqualTo("0");
        assertThat(buyer.order(sku, "second").status()).isEqualTo(201);
        assertThat(buyer.order(sku, "third").text("code")).isEqualTo("over-limit");
    }

    @Test
    void pointsThatArriveAfterTheRefundDoNotCount() {
        buyer.pay(order);
        eventually(() -> assertThat(points()).isEqualTo("10"));
        shop.sql("DELETE FROM points_entry WHERE order_number = ?", order).update();
        refund(staff.get(0), shop.chargeOf(order));

        // As if the message "order paid" had been on its way until now.
        shop.sql("INSERT INTO points_entry VALUES (?, ?, 10)", buyer.account(), order)
                .update();

        assertThat(points()).isEqualTo("0");
    }

    @Test
    void aRefundDoesNotRestockWhatHasBeenShipped() {
        buyer.pay(order);
        assertThat(staff.get(0).post("/api/staff/orders/" + order + "/ship").status())
                .isEqualTo(200);

        refund(staff.get(0), shop.chargeOf(order));

        assertThat(shop.stateOf(order)).isEqualTo(OrderState.REFUNDED);
        assertThat(shop.stockOf(sku)).isEqualTo(9);
    }

    @Test
    void theRefundOfASecondPaymentLeavesTheOrderItsStock() {
        buyer.pay(order);
        String second = shop.payElsewhere(order);
        shop.callback(second, order, "PAID");

        refund(staff.get(0), second);

        assertThat(shop.count("payment WHERE id = ? AND refunded", second)).isOne();
        assertThat(shop.stateOf(order)).isEqualTo(OrderState.PAID);
        assertThat(shop.stockOf(sku)).isEqualTo(9);
    }

    @Test
    void staffAndTheBuyerWhoCancelAtOnceGiveBackTheStockOnce() {
        Crowd.atOnce(4, i -> i < 3 ? cancel(staff.get(i % 2)) : buyer.post("/api/orders/" + order + "/cancel"));

        assertThat(shop.stateOf(order)).isEqualTo(OrderState.CANCELLED);
        assertThat(shop.stockOf(sku)).isEqualTo(10);
    }

    @Test
    void staffCannotCancelAnOrderThatHasBeenPaidMeanwhile() {
        buyer.pay(order);

        assertThat(cancel(staff.get(0)).location()).contains("/staff/case");

        assertThat(shop.stateOf(order)).isEqualTo(OrderState.PAID);
        assertThat(shop.stockOf(sku)).isEqualTo(9);
    }

    private Client.Answer refund(Client member, String payment) {
        return member.postForm("/staff/case/refund", "id=any&payment=" + payment);
    }

    private Client.Answer cancel(Client member) {
        return member.postForm("/staff/case/cancel", "id=any&order=" + order);
    }

    private String points() {
        return buyer.get("/api/points").text("points");
    }
}
