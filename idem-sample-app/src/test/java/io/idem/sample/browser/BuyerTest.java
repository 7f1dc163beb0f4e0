package io.idem.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.sample.support.Client;
import io.idem.sample.support.Patience;
import io.idem.sample.support.Shop;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.openqa.selenium.Keys;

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
    void fiveSlowTapsOnPlaceOrderMoveNoMoney() {
        browser.resize(390, 844);
        open("/checkout?sku=" + sku, false);

        browser.tapSlowly(browser.spotOf(BUTTON), 5);

        browser.expectText("h1", "Your order");
        assertThat(shop.sql("SELECT state FROM shop_order WHERE sku = ?", sku)
                        .query(String.class)
                        .list())
                .containsExactly("CREATED");
    }

    /** "Buy now" can be anywhere on the screen, so no spot of the order's page is safe for such a button. */
    @Test
    void noSpotOfAnOrdersPageMovesMoneyHoweverOftenItIsTapped() throws IOException {
        open("/orders/" + buyer.newOrder(), false);
        assertThat(browser.visible(BUTTON)).isEmpty();

        for (String question : List.of("#cancel summary", "#pay summary")) {
            Browser.Spot spot = browser.spotOf(question);
            String text = browser.textAt(spot);
            browser.click(question);
            assertThat(browser.textAt(spot)).isEqualTo(text);
        }
        assertThat(browser.visible(BUTTON)).hasSize(3);
        browser.expectToFit("questions");
    }

    @Test
    void aBuyerWhoOrdersUpToTheLimitAndSendsTheFormAgainIsShownTheFirstOrder() throws IOException {
        shop.sql("UPDATE product SET per_buyer = 2 WHERE sku = ?", sku).update();
        open("/checkout?sku=" + sku, false);
        browser.type("[name=quantity]", "2");
        browser.click(BUTTON);
        String first = browser.find("[data-order]").getDomAttribute("data-order");
        goBack(false);

        browser.click(BUTTON);

        assertThat(browser.find(".notice").getText()).contains("already ordered 2", first);
        assertThat(browser.find(".list a").getDomAttribute("href")).endsWith(first);
        assertThat(shop.ordersOf(sku)).isOne();
        browser.expectToFit("limit");
    }

    @Test
    void backAfterACorrectedQuantityShowsTheForm() {
        open("/checkout?sku=" + sku, false);
        browser.type("[name=quantity]", "99");
        browser.click(BUTTON);
        browser.expectText(".notice", "Only 10 left");
        browser.type("[name=quantity]", "2");
        browser.click(BUTTON);
        browser.expectText("h1", "Your order");

        browser.driver.navigate().back();

        assertThat(browser.find("h1").getText()).isEqualTo("Checkout");
        browser.click(BUTTON);
        browser.expectText(".notice", "sent before");
        assertThat(shop.stockOf(sku)).isEqualTo(8);
    }

    @Test
    void theCheckoutShowsTheTotalOfTheQuantity() {
        open("/checkout?quantity=2&sku=" + sku, false);
        assertThat(browser.find("main form").getText()).contains("Total for 2: $20.00");

        browser.type("[name=quantity]", "13");
        assertThat(browser.find("main form").getText()).contains("Total for 13: $130.00");

        browser.type("[name=quantity]", "0");
        assertThat(browser.find("output").getText()).doesNotContain("$");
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
    void aPaymentWhoseAnswerIsLostShowsAsBeingProcessedUntilTheFinisherBooksIt() throws IOException {
        String order = buyer.newOrder();
        open("/orders/" + order, false);

        browser.confirm("[data-step*=loseAnswer]");

        browser.expectText("#state", "PAYING");
        assertThat(browser.visible(".notice")).singleElement().asString().contains("You can close this tab");
        assertThat(browser.visible(BUTTON)).isEmpty();
        browser.expectToFit("paying");
        shop.makeDue(order);
        browser.expectText(".transfers", "Payment of $10.00 confirmed");
        assertThat(shop.count("provider_payment WHERE order_number = ?", order)).isOne();
    }

    @Test
    void aCancelAfterAPaymentInAnotherTabIsRefusedAndShowsTheRealState() {
        String order = buyer.newOrder();
        open("/orders/" + order, false);
        buyer.pay(order);

        browser.confirm("[data-step=cancel]");

        browser.expectText("#problem", "The order is paid, so it cannot be cancelled.");
        assertThat(browser.find("#state").getText()).isEqualTo("PAID");
        assertThat(browser.visible("main button, main summary")).isEmpty();
        browser.driver.navigate().refresh();
        assertThat(browser.visible("#problem")).isEmpty();
    }

    @Test
    void aRefusedBuyNowSaysWhyInViewKeepsTheFocusAndCorrectsTheStock() {
        open("/", false);
        shop.sql("UPDATE product SET stock = 0 WHERE sku = ?", sku).update();

        browser.find(buyNow).sendKeys(Keys.ENTER);

        browser.expectText("#" + sku + " #problem", "sold out");
        browser.expectInView("#problem");
        assertThat(browser.driver.switchTo().activeElement()).isEqualTo(browser.find(buyNow));
        assertThat(browser.find("#" + sku + " .quiet").getText()).isEqualTo("0 in stock");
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
        browser.click("main [href='/login']");
        browser.driver.navigate().back();
        assertThat(browser.find("body").getText()).contains("Your session has ended");
        assertThat(shop.ordersOf(sku)).isZero();
    }

    @Test
    void aBuyerAtTheReviewQueueIsToldThatItIsForStaff() {
        open("/staff/queue", false);

        browser.expectText("main", "the account staff");
        assertThat(browser.find("h1").getText()).isEqualTo("For staff only");
        assertThat(browser.find("main").getText()).contains("You are signed in as " + buyer.account());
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
