package io.idem.sample.payment;

import static io.idem.sample.support.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.sample.order.OrderState;
import io.idem.sample.provider.Provider;
import io.idem.sample.provider.Signer;
import io.idem.sample.support.Client;
import io.idem.sample.support.Client.Answer;
import io.idem.sample.support.Crowd;
import io.idem.sample.support.Shop;
import java.util.List;
import org.junit.jupiter.api.Test;

class PaymentTest {

    private final Shop shop = Shop.shared();
    private final Client buyer = shop.newBuyer();
    private final String order = buyer.newOrder();
    private final String payment = "pay-" + order;

    @Test
    void fiveTabsThatPayChargeOnceAndTheProvidersDuplicateCallbacksBookOnce() {
        long before = shop.posts("/callbacks/payment");

        List<Answer> clicks = Crowd.atOnce(5, click -> buyer.pay(order));

        eventually(() -> assertThat(shop.posts("/callbacks/payment") - before).isGreaterThanOrEqualTo(2));
        eventually(() -> assertThat(buyer.get("/api/points").text("points")).isEqualTo("10"));
        assertThat(clicks).extracting(Answer::body).containsOnly(clicks.get(0).body());
        assertThat(shop.count("provider_payment WHERE order_number = ?", order)).isOne();
        assertThat(shop.count("payment WHERE order_number = ?", order)).isOne();
        assertThat(shop.stateOf(order)).isEqualTo(OrderState.PAID);
    }

    @Test
    void aRetryAfterACrashFindsItsChargeAtTheProvider() {
        buyer.payAndLoseTheAnswer(order);
        shop.leaveInDoubt("pay", order);

        assertThat(buyer.pay(order).text("id")).isEqualTo(shop.chargeOf(order));
        assertThat(shop.count("provider_payment WHERE order_number = ?", order)).isOne();
    }

    @Test
    void anOrderThatIsPaidAndCancelledAtOnceIsOneOrTheOther() {
        List<Answer> answers =
                Crowd.atOnce(2, i -> i == 0 ? buyer.pay(order) : buyer.post("/api/orders/" + order + "/cancel"));

        assertThat(answers).extracting(Answer::status).containsExactlyInAnyOrder(200, 409);
        assertThat(shop.count("provider_payment WHERE order_number = ?", order))
                .isEqualTo(shop.stateOf(order) == OrderState.CANCELLED ? 0 : 1);
    }

    @Test
    void aBadlySignedCallbackNeitherBlocksTheRealOneNorGetsItsAnswer() {
        String body =
                "{\"payment\":\"%s\",\"order\":\"%s\",\"cents\":1000,\"status\":\"PAID\"}".formatted(payment, order);

        assertThat(shop.as("").post("/callbacks/payment", body).text("code")).isEqualTo("bad-signature");
        assertThat(shop.stateOf(order)).isEqualTo(OrderState.CREATED);
        assertThat(shop.callback(payment, order, "PAID").text("applied")).isEqualTo("true");
        assertThat(shop.as("")
                        .post("/callbacks/payment", body, Signer.HEADER, "00")
                        .text("code"))
                .isEqualTo("bad-signature");
    }

    @Test
    void aPaymentThatComesAfterTheCancellationLeavesTheOrderCancelled() {
        buyer.post("/api/orders/" + order + "/cancel");

        assertThat(shop.callback(payment, order, "PAID").text("applied")).isEqualTo("false");
        assertThat(shop.stateOf(order)).isEqualTo(OrderState.CANCELLED);
    }

    @Test
    void aRefundThatOvertakesItsPaymentChangesNothingUntilTheProviderRetriesIt() {
        Provider provider = shop.bean(Provider.class);
        provider.charge(payment, order, 1000, true);
        long before = shop.posts("/callbacks/payment");

        provider.refund(payment);
        eventually(() -> assertThat(shop.posts("/callbacks/payment") - before).isGreaterThanOrEqualTo(2));
        assertThat(shop.stateOf(order)).isEqualTo(OrderState.CREATED);
        shop.callback(payment, order, "PAID");

        eventually(() -> assertThat(shop.stateOf(order)).isEqualTo(OrderState.REFUNDED));
    }
}
