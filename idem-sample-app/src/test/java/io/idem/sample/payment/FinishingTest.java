package io.idem.sample.payment;

import static io.idem.sample.support.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.IdempotencyRecords;
import io.idem.sample.order.OrderState;
import io.idem.sample.support.Client;
import io.idem.sample.support.Crowd;
import io.idem.sample.support.Shop;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A charge ends booked or refunded, whatever happens between the charge and its booking. */
class FinishingTest {

    private final Shop shop = Shop.shared();
    private final Client staff = shop.as("staff");
    private final Client buyer = shop.newBuyer();
    private final String sku = shop.newProduct(10);
    private final String order = buyer.order(sku, "key").text("number");

    @Test
    void aBuyerWhoClosesTheTabAfterTheChargeEndsBookedWithoutARetry() {
        buyer.payAndLoseTheAnswer(order);
        assertThat(shop.stateOf(order)).isEqualTo(OrderState.PAYING);

        finish();

        expect(OrderState.PAID, 9, List.of(0));
        assertThat(buyer.pay(order).text("id")).isEqualTo(shop.chargeOf(order));
    }

    @Test
    void aChargeThatTheProviderDidNotTakeIsSentAgainWithoutARetry() {
        payWhileTheProviderIsDown();

        finish();

        expect(OrderState.PAID, 9, List.of(0));
    }

    @Test
    void aChargeForAnOrderThatStaffHaveCancelledEndsRefundedWithoutARetry() {
        buyer.payAndLoseTheAnswer(order);
        assertThat(buyer.post("/api/orders/" + order + "/cancel").text("detail"))
                .isEqualTo("The order is being paid, so it cannot be cancelled.");
        cancelAsStaff();

        finish();

        expect(OrderState.CANCELLED, 10, List.of(1));
        assertThat(buyer.get("/orders/" + order).body()).contains("Refund of").doesNotContain("pending");
        assertThat(buyer.pay(order).text("code")).isEqualTo("wrong-state");
        expect(OrderState.CANCELLED, 10, List.of(1));
    }

    @Test
    void anOrderThatStaffCancelBeforeTheProviderHasChargedIsNeverCharged() {
        payWhileTheProviderIsDown();
        cancelAsStaff();

        finish();

        expect(OrderState.CANCELLED, 10, List.of());
    }

    @Test
    void aChargeForAnOrderThatWasPaidInAnotherWayIsRefundedBeforeTheBuyerIsTold() {
        buyer.payAndLoseTheAnswer(order);
        String charge = shop.chargeOf(order);
        shop.callback(shop.payElsewhere(order), order, "PAID");

        Client.Answer retry = buyer.pay(order);

        assertThat(retry.status()).isEqualTo(409);
        assertThat(retry.text("code")).isEqualTo("order-closed");
        assertThat(shop.count("provider_payment WHERE id = ? AND refunds = 1", charge))
                .isOne();
        expect(OrderState.PAID, 9, List.of(0, 1));
    }

    @Test
    void aRefundThatFailsIsMadeByTheFinisher() {
        buyer.payAndLoseTheAnswer(order);
        cancelAsStaff();
        shop.withBrokenProvider(order, "refunds = 0", () -> buyer.pay(order));
        assertThat(refunds()).containsExactly(0);

        finish();

        expect(OrderState.CANCELLED, 10, List.of(1));
    }

    @Test
    void theUndoTheReconciliationAndStaffRefundOneChargeOnce() {
        buyer.payAndLoseTheAnswer(order);
        cancelAsStaff();
        String refund = "id=any&payment=" + shop.chargeOf(order);

        Crowd.atOnce(3, i -> switch (i) {
            case 0 -> buyer.pay(order);
            case 1 -> staff.post("/staff/queue/reconcile");
            default -> staff.postForm("/staff/case/refund", refund);
        });

        expect(OrderState.CANCELLED, 10, List.of(1));
    }

    @Test
    void aChargeThatTheReconciliationHasBookedIsNotBookedAgain() {
        buyer.payAndLoseTheAnswer(order);
        staff.post("/staff/queue/reconcile");

        finish();

        expect(OrderState.PAID, 9, List.of(0));
    }

    /** A run that has taken over from a silent node never undoes, since that node may only have paused. */
    @Test
    void afterACrashTheReconciliationRefundsWhatIdemMayNotUndo() {
        buyer.payAndLoseTheAnswer(order);
        shop.leaveInDoubt("pay", order);
        cancelAsStaff();
        assertThat(buyer.pay(order).text("code")).isEqualTo("order-closed");
        assertThat(refunds()).containsExactly(0);

        staff.post("/staff/queue/reconcile");
        buyer.pay(order);

        assertThat(refunds()).containsExactly(1);
        assertThat(shop.stockOf(sku)).isEqualTo(10);
    }

    private void payWhileTheProviderIsDown() {
        shop.withBrokenProvider(
                order, "FALSE", () -> assertThat(buyer.pay(order).status()).isEqualTo(500));
    }

    private void cancelAsStaff() {
        staff.postForm("/staff/case/cancel", "id=any&order=" + order);
        assertThat(shop.stateOf(order)).isEqualTo(OrderState.CANCELLED);
    }

    private void finish() {
        shop.makeDue(order);
        eventually(() -> assertThat(shop.count("idem_record WHERE idem_key = ? AND state = 'running'", order))
                .isZero());
    }

    /** The list has one entry for each of the order's charges, which says how often the provider has refunded it. */
    private void expect(OrderState state, int stock, List<Integer> refunds) {
        assertThat(shop.stateOf(order)).isEqualTo(state);
        assertThat(shop.stockOf(sku)).isEqualTo(stock);
        assertThat(refunds()).isEqualTo(refunds);
        assertThat(shop.sql("SELECT CAST(refunded AS INT) FROM payment WHERE order_number = ?", order)
                        .query(Integer.class)
                        .list())
                .containsExactlyInAnyOrderElementsOf(refunds);
        assertThat(shop.bean(IdempotencyRecords.class).listInDoubt(1000)).noneMatch(open -> order.equals(open.key()));
    }

    private List<Integer> refunds() {
        return shop.sql("SELECT refunds FROM provider_payment WHERE order_number = ? ORDER BY refunds", order)
                .query(Integer.class)
                .list();
    }
}
