package io.idem.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.sample.order.OrderState;
import io.idem.sample.support.Client;
import io.idem.sample.support.Patience;
import io.idem.sample.support.Shop;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

class StaffTest {

    @AutoClose
    private static final Browser browser = new Browser();

    private final Shop shop = Shop.shared();
    private final Client buyer = shop.newBuyer();
    private final String sku = shop.newProduct(10);

    @BeforeAll
    static void signIn() {
        browser.signIn(Shop.shared(), "staff");
    }

    @BeforeEach
    void emptyTheQueue() {
        shop.as("staff").post("/staff/queue/reconcile");
        shop.sql("UPDATE review_case SET closed = TRUE").update();
        browser.resize(1180, 740);
        browser.driver.get(shop.url("/staff/queue"));
    }

    @Test
    void staffSeeACasesOrdersRefundOneAndFindTheCaseAgainWhenItIsClosed() throws IOException {
        String first = buyer.order(sku, "first").text("number");
        String second = buyer.order(sku, "second").text("number");
        buyer.pay(second);
        browser.click("main button");
        browser.expectText("#open", second);
        browser.expectToFit("queue");

        browser.click("#open a");
        browser.expectText("main", "Payment of $10.00 confirmed");
        assertThat(browser.texts(".card"))
                .satisfiesExactly(
                        card -> assertThat(card).contains(second, buyer.account(), "PAID"),
                        card -> assertThat(card).contains(first, "CREATED"));
        browser.expectToFit("case");
        browser.confirm("[name=payment]");

        browser.expectText(".card", "Refund of $10.00 confirmed");
        assertThat(browser.find(".card").getText()).contains("REFUNDED");
        assertThat(shop.count("provider_payment WHERE order_number = ? AND refunds = 1", second))
                .isOne();
        assertThat(shop.stockOf(sku)).isEqualTo(9);

        browser.click("[action$=close] button");
        browser.expectText("#closed", second);
        browser.click("#closed [href$='" + second + "']");
        browser.expectText(".card", "Refund of $10.00 confirmed");
    }

    @Test
    void staffOpenTheConsoleAndABuyerCannot() {
        String order = buyer.order(sku, "first").text("number");
        buyer.payAndLoseTheAnswer(order);
        assertThat(buyer.get("/actuator/idempotency/console").status()).isEqualTo(403);

        browser.click("[href$=console]");
        browser.type("#search", order + Keys.ENTER);
        browser.expectText("tbody tr", order);
        browser.click("tbody a");

        browser.expectText(".time-line", "Key at the provider");
        browser.click("[name=finish]");
        browser.click("dialog .primary");
        browser.expectText("#notice", "The finisher will retry");
        Patience.eventually(() -> assertThat(shop.stateOf(order)).isEqualTo(OrderState.PAID));
    }

    @Test
    void staffCancelOneOfTwoUnpaidLookAlikes() {
        String first = buyer.order(sku, "first").text("number");
        String second = buyer.order(sku, "second").text("number");
        browser.click("main button");
        browser.click("#open a");
        browser.expectText("h1", "Look-alike");
        assertThat(browser.find(".card").getText()).contains(second, "Cancel");
        assertThat(browser.visible(".card button")).isEmpty();

        browser.confirm("[value='" + second + "']");

        browser.expectText(".notice", "The order is cancelled");
        assertThat(browser.find(".card").getText()).contains("CANCELLED").doesNotContain("Cancel");
        assertThat(shop.stateOf(first)).isEqualTo(OrderState.CREATED);
        assertThat(shop.stockOf(sku)).isEqualTo(9);
    }

    @Test
    void aPaymentThatTheProviderDoesNotKnowIsShownAsTextAndNotRefunded() {
        shop.callback("<b>stray</b>&id=1", "none", "PAID");
        browser.click("main button");
        browser.expectText("#open", "Payment <b>stray</b>&id=1 of 1000 cents");

        browser.click("#open a");
        browser.expectText(".card", "There is no order none");
        browser.confirm("[name=payment]");

        browser.expectText(".notice", "nothing to refund");
    }

    @Test
    void aDoubleClickOnCloseClosesOneCase() {
        List.of("a", "b", "c").forEach(key -> buyer.order(sku, key));
        shop.as("staff").post("/staff/queue/reconcile");
        browser.driver.navigate().refresh();
        Browser.Spot close = browser.spotOf("#open button");

        browser.burst(
                close,
                2,
                false,
                () -> Patience.eventually(
                        () -> assertThat(browser.texts("#open li")).hasSize(1)));

        assertThat(shop.count("review_case WHERE NOT closed")).isOne();
        assertThat(browser.textAt(close)).isEqualTo("Close");
    }
}
