package io.idem.sample.reconciliation;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.sample.order.OrderNumbers;
import io.idem.sample.order.OrderState;
import io.idem.sample.payment.Refunds;
import io.idem.sample.provider.Notice;
import io.idem.sample.provider.Provider;
import io.idem.sample.support.Client;
import io.idem.sample.support.Crowd;
import io.idem.sample.support.Shop;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class ReconciliationTest {

    private final Shop shop = Shop.shared();
    private final Provider provider = shop.bean(Provider.class);
    private final Client buyer = shop.newBuyer();
    private final String order = buyer.newOrder();

    @Test
    void repairsALostCallbackAndTheLateOriginalChangesNothing() {
        buyer.payAndLoseTheAnswer(order);
        String payment = shop.chargeOf(order);
        assertThat(shop.stateOf(order)).isEqualTo(OrderState.PAYING);

        reconcile();

        assertThat(shop.stateOf(order)).isEqualTo(OrderState.PAID);
        assertThat(shop.callback(payment, order, "PAID").status()).isEqualTo(200);
        assertThat(shop.count("payment WHERE order_number = ?", order)).isOne();
        assertThat(casesAbout(order)).isEmpty();
    }

    @Test
    void refundsADoublePaymentOnceAndLeavesTheOrderPaid() {
        buyer.pay(order);
        shop.payElsewhere(order);

        reconcile();
        // As if the node had died between the refund and its booking.
        shop.sql("UPDATE payment SET refunded = FALSE WHERE order_number = ?", order)
                .update();
        reconcile();

        assertThat(refunds()).containsExactlyInAnyOrder(0, 1);
        assertThat(shop.stateOf(order)).isEqualTo(OrderState.PAID);
        assertThat(casesAbout(order)).isEmpty();
    }

    @Test
    void leavesADoublePaymentAloneWhenTheOtherHasBeenRefunded() {
        String first = buyer.pay(order).text("id");
        shop.payElsewhere(order);
        shop.bean(Provider.class).refund(first);

        reconcile();

        assertThat(refunds()).containsExactlyInAnyOrder(0, 1);
    }

    @Test
    void refundsAPaymentForACancelledOrder() {
        buyer.post("/api/orders/" + order + "/cancel");
        shop.payElsewhere(order);

        reconcile();

        assertThat(refunds()).containsExactly(1);
        assertThat(shop.stateOf(order)).isEqualTo(OrderState.CANCELLED);
        assertThat(casesAbout(order)).isEmpty();
    }

    @Test
    void aRefundThatFailsStopsNoOtherAndIsMadeByALaterRun() {
        List<String> orders = List.of(buyer.newOrder(), order, buyer.newOrder());
        for (int i = 0; i < orders.size(); i++) {
            buyer.post("/api/orders/" + orders.get(i) + "/cancel");
            provider.charge(order + "-" + i, orders.get(i), 1000, true);
        }

        shop.withBrokenProvider(order, "refunds = 0", this::reconcile);
        assertThat(shop.count("provider_payment WHERE id LIKE ? AND refunds = 1", order + "-%"))
                .isEqualTo(2);
        assertThat(casesAbout("for order " + order)).singleElement().asString().contains("tries again");
        assertThat(buyer.get("/orders/" + order).body()).containsPattern("(?s)Refund of.*pending");

        reconcile();
        assertThat(refunds()).containsExactly(1);
        assertThat(buyer.get("/orders/" + order).body()).contains("Refund of").doesNotContain("pending");
        assertThat(casesAbout("for order " + order)).isEmpty();
    }

    @Test
    void aPaymentThatTheProviderHasRefundedByItselfIsNotRefundedAgain() {
        String payment = buyer.pay(order).text("id");
        provider.refund(payment);

        shop.bean(Refunds.class).refund(payment);

        assertThat(refunds()).containsExactly(1);
    }

    @Test
    void twoNodesThatRefundOnePaymentAtOnceRefundItOnce() {
        String payment = buyer.pay(order).text("id");
        List<Shop> nodes = List.of(shop, Shop.secondNode());

        Crowd.atOnce(4, i -> nodes.get(i % 2).bean(Refunds.class).refund(payment));

        assertThat(refunds()).containsExactly(1);
    }

    @Test
    void aRefundInDoubtIsLookedUpAndNotMadeAgain() {
        String payment = buyer.pay(order).text("id");
        Notice first = shop.bean(Refunds.class).refund(payment);
        shop.leaveInDoubt("refund", payment);

        assertThat(shop.bean(Refunds.class).refund(payment)).isEqualTo(first);
        assertThat(refunds()).containsExactly(1);
    }

    @Test
    void theNodeThatFiresSecondInAMinuteDoesNoWork() {
        Schedule other = Shop.secondNode().bean(Schedule.class);
        buyer.payAndLoseTheAnswer(order);
        shop.bean(Schedule.class).fire();
        String later = buyer.newOrder();
        buyer.payAndLoseTheAnswer(later);

        other.fire();

        assertThat(shop.stateOf(order)).isEqualTo(OrderState.PAID);
        assertThat(shop.stateOf(later)).isEqualTo(OrderState.PAYING);
    }

    @Test
    void queuesWhatItCannotDecideOnceAndDoesNotReopenAClosedCase() {
        provider.charge("short-" + order, order, 999, true);

        reconcile();
        reconcile();

        assertThat(casesAbout(order))
                .singleElement()
                .asString()
                .contains("999 cents", "costs 1000 cents and is CREATED");
        assertThat(refunds()).containsExactly(0);
        shop.bean(ReviewQueue.class).close("payment:short-" + order);
        reconcile();
        assertThat(casesAbout(order)).isEmpty();
    }

    @Test
    void doesNotRefundARealPaymentForTheSakeOfOneThatTheProviderDoesNotKnow() {
        shop.callback("unknown-" + order, order, "PAID");
        provider.charge("real-" + order, order, 1000, true);

        reconcile();

        assertThat(refunds()).containsExactly(0);
        assertThat(casesAbout(order)).hasSize(2);
    }

    @Test
    void ordersLookAlikeOnlyWhenTheyAreCloseAndTheBuyerWasNotAsked() {
        String sku = shop.newProduct(10);
        String early = buyer.order(sku, "early").text("number");
        shop.sql("UPDATE shop_order SET placed_at = DATEADD(MINUTE, -6, placed_at) WHERE number = ?", early)
                .update();
        String first = buyer.order(sku, "first").text("number");
        String second = buyer.order(sku, "second").text("number");
        buyer.checkout("seen=3&quantity=1&sku=" + sku + "&number="
                + shop.bean(OrderNumbers.class).next());

        reconcile();

        assertThat(shop.ordersOf(sku)).isEqualTo(4);
        assertThat(casesAbout(sku + " ")).singleElement().asString().contains(first, second);
    }

    private void reconcile() {
        shop.bean(Reconciliation.class).run(UUID.randomUUID().toString());
    }

    private List<Integer> refunds() {
        return shop.sql("SELECT refunds FROM provider_payment WHERE order_number = ?", order)
                .query(Integer.class)
                .list();
    }

    private List<String> casesAbout(String subject) {
        return shop.bean(ReviewQueue.class).list(false).stream()
                .map(ReviewQueue.Case::detail)
                .filter(detail -> detail.contains(subject))
                .toList();
    }
}
