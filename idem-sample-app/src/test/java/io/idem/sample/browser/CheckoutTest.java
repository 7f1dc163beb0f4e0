package io.idem.sample.browser;

import static io.idem.sample.support.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.sample.support.Client;
import io.idem.sample.support.Shop;
import io.idem.testservers.TcpProxy;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WindowType;
import org.openqa.selenium.interactions.Actions;

/** The real shop, under its CSRF protection and content security policy. */
class CheckoutTest {

    private static final String BUTTON = "main button";

    @AutoClose
    private static final Browser browser = new Browser();

    private final Shop shop = Shop.shared();
    private final Client buyer = shop.newBuyer();
    private final String sku = shop.newProduct(10);
    private final String checkout = "/checkout?sku=" + sku;

    @AutoClose
    private final TcpProxy network = TcpProxy.to("127.0.0.1", shop.port());

    private long postsBefore;

    @BeforeEach
    void signIn() {
        browser.signIn(shop, buyer.account());
        postsBefore = shop.posts("/checkout");
    }

    @AfterEach
    void nothingBrokeThePolicy() {
        assertThat(browser.console())
                .noneMatch(line -> line.contains("Content Security Policy")
                        || line.contains("Trusted")
                        || line.contains("Uncaught"));
    }

    @Test
    void fiveClicksSendOneRequest() {
        openForm();
        network.delayReplies(Duration.ofMillis(500));

        Actions mouse = new Actions(browser.driver).moveToElement(browser.find(BUTTON));
        IntStream.range(0, 5).forEach(click -> mouse.click().pause(20));
        mouse.perform();

        expectOrders(1);
        expectPosts(1);
    }

    @Test
    void enterHeldDownSendsOneRequest() {
        openForm();
        network.delayReplies(Duration.ofMillis(500));

        Actions keyboard = new Actions(browser.driver).click(browser.find("[name=quantity]"));
        IntStream.range(0, 15).forEach(repeat -> keyboard.keyDown(Keys.ENTER).pause(20));
        keyboard.keyUp(Keys.ENTER).perform();

        expectOrders(1);
        expectPosts(1);
    }

    @Test
    void aSecondTabHasItsOwnTokenAndIsAskedBeforeItOrdersAgain() {
        String firstToken = openForm();
        String firstTab = browser.driver.getWindowHandle();
        browser.driver.switchTo().newWindow(WindowType.TAB);
        assertThat(openForm()).isNotEqualTo(firstToken);
        browser.click(BUTTON);
        expectOrders(1);
        browser.driver.close();
        browser.driver.switchTo().window(firstTab);

        browser.click(BUTTON);
        browser.expectText(".notice", "Order this again?");
        assertThat(shop.ordersOf(sku)).isOne();
        browser.click(BUTTON);
        expectOrders(2);

        browser.driver.navigate().back();
        browser.expectText(".notice", "Order this again?");
    }

    @Test
    void backShowsAUsableFormWithAFreshTokenAndPostsNothing() {
        String used = openForm();
        browser.click(BUTTON);
        expectOrders(1);

        browser.driver.navigate().back();

        eventually(() -> assertThat(browser.token()).isNotEmpty().isNotEqualTo(used));
        expectPosts(1);
        browser.click(BUTTON);
        // A restored page still has its order's number, and one that was loaded anew has another.
        eventually(
                () -> assertThat(browser.find(".notice").getText()).containsAnyOf("sent before", "Order this again?"));
        assertThat(shop.ordersOf(sku)).isOne();
    }

    @Test
    void reloadsOfTheFormAndOfTheOrderPostNothing() {
        String first = openForm();
        browser.driver.navigate().refresh();
        assertThat(browser.token()).isNotEmpty().isNotEqualTo(first);

        browser.click(BUTTON);
        expectOrders(1);
        browser.driver.navigate().refresh();

        expectOrders(1);
        expectPosts(1);
    }

    @Test
    void anExpiredTokenBringsTheFormBackAsItWasFilledIn() throws InterruptedException {
        String expired = Shop.secondNode()
                .as(buyer.account())
                .post("/idem/tokens/checkout")
                .text("token");
        Thread.sleep(2100);
        openForm();
        browser.run("document.querySelector('[name=_idem_key]').value = arguments[0];", expired);
        browser.type("[name=quantity]", "3");

        browser.click(BUTTON);
        browser.expectText(".notice", "This form has expired");
        assertThat(shop.ordersOf(sku)).isZero();
        browser.click(BUTTON);

        browser.expectText("[data-order]", "3 × ");
        assertThat(shop.stockOf(sku)).isEqualTo(7);
    }

    @Test
    void aFormWhoseAnswerIsLostIsSentAgainAndShowsItsOrder() {
        openForm();
        network.dropReplyTo("POST /checkout");

        browser.click(BUTTON);
        // Chromium repeats it by itself on a kept connection. Otherwise the buyer reloads its error page.
        eventually(() -> assertThat(browser.find("[data-order], .neterror").isDisplayed())
                .isTrue());
        browser.driver.navigate().refresh();

        expectOrders(1);
        expectPosts(2);
    }

    @Test
    void theFetchButtonsSurviveLostAnswersAndFiveClicks() {
        long before = shop.posts("/api/orders");
        browser.driver.get(throughNetwork("/"));
        network.dropReplyTo("POST /api/orders ");

        browser.run(
                "for (let i = 0; i < 5; i++) document.querySelector(arguments[0]).click();", "[data-buy=" + sku + "]");
        expectOrders(1);
        assertThat(shop.posts("/api/orders") - before).isEqualTo(2);

        String order = browser.find("[data-order]").getDomAttribute("data-order");
        network.dropReplyTo("/pay ");
        browser.confirm("[data-step=pay]");
        browser.expectText("#state", "PAID");
        assertThat(shop.count("provider_payment WHERE order_number = ?", order)).isOne();
    }

    @Test
    void aFetchWithoutTheHelpersCsrfTokenIsRefused() {
        browser.driver.get(shop.url("/"));
        assertThat(browser.run("return (await fetch('/api/coupons/welcome', {method: 'POST'})).status;"))
                .isEqualTo(403L);
        assertThat(
                        browser.run(
                                "const {action} = await import('/idem/idem.js'); return (await action()('/api/coupons/welcome')).status;"))
                .isEqualTo(200L);
    }

    @Test
    void withoutJavaScriptTheTokenInThePageStopsTheRepeat() {
        browser.driver.executeCdpCommand("Emulation.setScriptExecutionDisabled", Map.of("value", true));
        try {
            long tokensBefore = shop.posts("/idem/tokens/{name}");
            browser.driver.get(throughNetwork(checkout));
            network.delayReplies(Duration.ofMillis(500));

            Actions mouse = new Actions(browser.driver).moveToElement(browser.find(BUTTON));
            mouse.click().pause(150).click().pause(150).click().perform();

            expectOrders(1);
            assertThat(shop.posts("/checkout") - postsBefore)
                    .as("requests that arrived")
                    .isGreaterThan(1);
            assertThat(browser.driver.getCurrentUrl()).doesNotContain("known");
            assertThat(shop.posts("/idem/tokens/{name}"))
                    .as("the helper did not run")
                    .isEqualTo(tokensBefore);
        } finally {
            browser.driver.executeCdpCommand("Emulation.setScriptExecutionDisabled", Map.of("value", false));
        }
    }

    /** Returns the token that the helper has fetched. */
    private String openForm() {
        browser.driver.get(throughNetwork(checkout));
        eventually(() -> assertThat(
                        browser.run(
                                "return performance.getEntriesByName(location.origin + '/idem/tokens/checkout')[0]?.responseStatus;"))
                .isEqualTo(200L));
        browser.run("await new Promise(resolve => setTimeout(resolve, 200));");
        return browser.token();
    }

    private String throughNetwork(String path) {
        return "http://" + network.host() + ":" + network.port() + path;
    }

    private void expectOrders(int orders) {
        browser.expectText("h1", "Your order");
        assertThat(shop.ordersOf(sku)).isEqualTo(orders);
        assertThat(shop.stockOf(sku)).isEqualTo(10 - orders);
    }

    private void expectPosts(int posts) {
        eventually(() -> assertThat(shop.posts("/checkout") - postsBefore).isEqualTo(posts));
    }
}
