package io.idem.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.sample.order.OrderState;
import io.idem.sample.support.Client;
import io.idem.sample.support.Patience;
import io.idem.sample.support.Shop;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a buyer does that a key alone does not stop. */
class BuyerTest {

    private static final String BUTTON = "main button";

    @AutoClose
    private static final Browser browser = new Browser();

    private final Shop shop = Shop.shared();
    private final Client buyer = shop.newBuyer();
    private final String sku = shop.newProduct(10);
    private final String buyNow = "[data-buy=" + sku + "]";

    @BeforeEach
    void signIn() {
        browser.driver.executeCdpCommand("Network.clearBrowserCookies", Map.of());
        browser.resize(360, 640);
        browser.signIn(shop, buyer.account());
    }

    @AfterEach
    void noScriptFailed() {
        assertThat(browser.console())
                .allMatch(line -> line.contains("Failed to load resource") || line.contains("no token"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void buyNowAndBackAndBuyNowAsks(boolean restored) throws IOException {
        open("/", restored);
        browser.click(buyNow);
        browser.expectText("h1", "Your order");
        goBack(restored);

        browser.click(buyNow);

        browser.expectText(".notice", "Order this again?");
        browser.expectInView(".notice");
        assertThat(shop.ordersOf(sku)).isOne();
        browser.expectToFit("again");
        browser.click(BUTTON);
        browser.expectText("h1", "Your order");
        assertThat(shop.ordersOf(sku)).isEqualTo(2);
    }

    @Test
    void aCheckoutFromTheBackForwardCacheLeadsToTheOrderThatItMade() {
        open("/checkout?sku=" + sku, true);
        browser.click(BUTTON);
        browser.expectText("h1", "Your order");
        goBack(true);

        browser.click(BUTTON);

        browser.expectText(".notice", "sent before");
        assertThat(shop.ordersOf(sku)).isOne();
    }

    @Test
    void fiveTapsOnPlaceOrderDoNotPay() {
        open("/orders/" + buyer.newOrder(), false);
        Browser.Spot pay = browser.spotOf("[data-step=pay]");
        open("/checkout?sku=" + sku, false);
        moveUnder(pay, BUTTON);

        browser.burst(pay, 5, true, () -> browser.expectText("[data-step=pay]", "Pay"));

        assertThat(shop.count("shop_order WHERE sku = ? AND state = 'CREATED'", sku))
                .isOne();
        browser.burst(pay, 1, true, () -> browser.expectText("#state", "PAID"));
    }

    @Test
    void aDoubleClickOnCheckoutDoesNotOrder() {
        browser.resize(1180, 740);
        open("/checkout?sku=" + sku, false);
        Browser.Spot order = browser.spotOf(BUTTON);
        open("/", false);
        moveUnder(order, "#" + sku + " a");

        browser.burst(order, 2, false, () -> browser.expectText("h1", "Checkout"));

        assertThat(shop.ordersOf(sku)).isZero();
        browser.burst(order, 1, false, () -> browser.expectText("h1", "Your order"));
    }

    @Test
    void aPaymentWhoseCallbackIsLostShowsAsPendingAndIsNotChargedAgain() throws IOException {
        String order = buyer.newOrder();
        open("/orders/" + order, false);
        browser.click("[data-step*=loseCallback]");
        browser.expectText("#state", "PAYING");

        browser.driver.navigate().refresh();
        browser.expectText(".transfers", "Payment of $10.00 pending");
        browser.expectToFit("paying");
        long before = shop.posts("/api/orders/{number}/pay");
        browser.click("[data-step=pay]");
        Patience.eventually(
                () -> assertThat(shop.posts("/api/orders/{number}/pay")).isGreaterThan(before));
        shop.as("staff").post("/staff/queue/reconcile");

        browser.expectText(".transfers", "Payment of $10.00 confirmed");
        assertThat(shop.count("provider_payment WHERE order_number = ?", order)).isOne();
    }

    @Test
    void cancelBeforeTheCallbackIsRefused() {
        String order = buyer.newOrder();
        open("/orders/" + order, false);
        buyer.pay(order, "another tab", true);

        browser.click("[data-step=cancel]");

        browser.expectText("#problem", "The order is being paid, so it cannot be cancelled.");
        assertThat(shop.stateOf(order)).isEqualTo(OrderState.PAYING);
    }

    @Test
    void aRefusedBuyNowSaysWhyInView() {
        shop.sql("UPDATE product SET stock = 0 WHERE sku = ?", sku).update();
        open("/", false);

        browser.click(buyNow);

        browser.expectText("#" + sku + " #problem", "sold out");
        browser.expectInView("#problem");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSessionThatHasGoneIsReportedAsThat(boolean cookieToo) {
        open("/", false);
        browser.driver.executeCdpCommand("Network.clearBrowserCookies", Map.of());
        if (!cookieToo) {
            browser.driver.manage().addCookie(new org.openqa.selenium.Cookie("JSESSIONID", "expired"));
        }

        browser.click(buyNow);

        browser.expectText("#problem", "Your session has ended");
    }

    @Test
    void aCheckoutWhoseSessionHasGoneSaysSo() {
        open("/checkout?sku=" + sku, false);
        browser.driver.executeCdpCommand("Network.clearBrowserCookies", Map.of());

        browser.run("document.querySelector('main form').submit();");

        browser.expectText("main", "Your session has ended");
        assertThat(shop.ordersOf(sku)).isZero();
    }

    private void open(String path, boolean restorable) {
        if (restorable) {
            browser.run("document.cookie = 'restorable=yes; path=/';");
        }
        browser.driver.get(shop.url(path));
        // With this listener, Chromium loads the page anew.
        browser.run("window.visited = true; if (!arguments[0]) addEventListener('unload', () => {});", restorable);
    }

    private void goBack(boolean restored) {
        browser.driver.navigate().back();
        Patience.eventually(() -> assertThat(browser.run("return window.visited === true;"))
                .as("restored from the cache")
                .isEqualTo(restored));
    }

    /** Whether two pages' buttons meet depends on the screen and its fonts. Here they do. */
    private void moveUnder(Browser.Spot spot, String selector) {
        browser.run(
                "Object.assign(arguments[0].style, {position: 'fixed', left: arguments[1] - 20 + 'px', top: arguments[2] - 20 + 'px'});",
                browser.find(selector),
                spot.x(),
                spot.y());
    }
}
