package io.idem.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.sample.support.Client;
import io.idem.sample.support.Shop;
import java.io.IOException;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PagesTest {

    @AutoClose
    private static final Browser browser = new Browser();

    private final Shop shop = Shop.shared();

    @BeforeEach
    void signOut() {
        browser.driver.executeCdpCommand("Network.clearBrowserCookies", Map.of());
    }

    @ParameterizedTest
    @CsvSource({
        "clicks,     5, 5 orders,   1 order,   4, 10, 2",
        "lost,       2, 2 orders,   1 order,   1,  4, 2",
        "charged,    2, 2 charges,  1 charge,  0,  3, 2",
        "closed,     2, 0 orders,   1 order,   0,  1, 2",
        "soldOut,    1, 0 refunds,  1 refund,  0,  1, 2",
        "callbacks,  4, 4 payments, 1 payment, 3,  4, 1",
        "redelivery, 3, 3 credits,  1 credit,  2,  3, 1"
    })
    void tryToBreakItShowsWhatEachTwinWrote(
            String mishap,
            int requests,
            String unguarded,
            String guarded,
            int replays,
            int unguardedRows,
            int guardedRows)
            throws IOException {
        shop.sql("DELETE FROM lab_row").update();
        browser.resize(360, 640);
        browser.driver.get(shop.url("/lab"));
        assertThat(browser.texts(".mishaps span")).hasSize(7).noneMatch(String::isEmpty);

        browser.click("[data-mishap=" + mishap + "]");

        browser.expectText("#guarded .verdict", guarded);
        assertThat(browser.texts(".verdict")).containsExactly(unguarded, guarded);
        assertThat(browser.find("#why").getText())
                .startsWith(unguarded + " without idem, and " + guarded + " with it. ")
                .doesNotContain("undefined");
        browser.expectInView("#why");
        assertThat(browser.texts("#guarded tbody tr"))
                .hasSize(requests)
                .noneMatch(row -> row.contains("undefined"))
                .filteredOn(row -> row.contains("replayed"))
                .hasSize(replays);
        assertThat(browser.texts("#unguarded .row")).hasSize(unguardedRows);
        assertThat(shop.count("lab_row WHERE twin = 'unguarded'")).isEqualTo(unguardedRows);
        assertThat(shop.count("lab_row WHERE twin = 'guarded'")).isEqualTo(guardedRows);
        // The browser reports each twin's failed booking.
        assertThat(browser.console())
                .hasSize(Set.of("charged", "closed", "soldOut").contains(mishap) ? 2 : 0);
        assertThat(browser.run("return document.documentElement.scrollWidth;")).isEqualTo(360L);
        // Screenshots are slow, so only the longest table and the finisher's table get one.
        if (Set.of("clicks", "closed").contains(mishap)) {
            browser.expectToFit(mishap);
        }
    }

    @Test
    void theLabSaysWhenItsSessionHasGone() {
        browser.driver.get(shop.url("/lab"));
        signOut();

        browser.click("[data-mishap=callbacks]");

        browser.expectText("#problem", "Your session has ended");
        // Some of the page's requests are still under way, and the next test must not find their errors.
        browser.driver.get("about:blank");
        assertThat(browser.console()).isNotEmpty().allMatch(line -> line.contains("403"));
    }

    @Test
    void aWrongPasswordKeepsTheAccountAndSigningOutEndsTheSession() {
        browser.driver.get(shop.url("/login"));
        browser.type("[name=username]", "buyer7");
        browser.type("[name=password]", "wrong");
        browser.click("main button");

        browser.expectText(".notice", "wrong");
        assertThat(browser.find("[name=username]").getDomProperty("value")).isEqualTo("buyer7");

        browser.type("[name=password]", "demo");
        browser.click("main button");
        browser.expectText("nav", "Sign out buyer7");
        browser.driver.navigate().back();
        assertThat(browser.find("h1").getText()).isEqualTo("Sign in");
        browser.driver.navigate().forward();
        browser.click("nav button");
        browser.expectText("nav", "Sign in");
        browser.driver.get(shop.url("/extras"));
        browser.expectText("h1", "Sign in");
    }

    @Test
    void couponsReviewsAndPointsThatAreSentTwiceAreKeptOnce() throws IOException {
        Client buyer = shop.newBuyer();
        String sku = shop.newProduct(10);
        String order = buyer.order(sku, "key").text("number");
        browser.signIn(shop, buyer.account());
        browser.click("[href='/extras']");

        browser.click("#coupons [value='2']");
        browser.expectText("#coupons .kept", "welcome");
        browser.click("[name=sku] [value=" + sku + "]");
        browser.type("[name=comment]", "<b>Holds tea</b>");
        browser.click("#reviews [value='2']");
        browser.expectText("#reviews .kept", "★★★★★ <b>Holds tea</b>");
        browser.click("#points [value='1']");
        browser.expectText("#problem", "Pay for an order first");
        shop.callback("pay-" + order, order, "PAID");
        browser.click("#points [value='2']");
        browser.expectText("#points .kept", "10 points");

        assertThat(browser.texts(".answers .chip"))
                .containsExactlyInAnyOrder("200", "200 replayed", "201", "201 replayed", "200", "200");
        assertThat(browser.texts(".kept li")).hasSize(3);
        assertThat(shop.count("coupon WHERE buyer = ?", buyer.account())).isOne();
        assertThat(shop.count("review WHERE sku = ?", sku)).isOne();
        assertThat(shop.count("points_entry WHERE order_number = ?", order)).isOne();
        assertThat(browser.console()).singleElement().asString().contains("409");
        browser.expectToFit("extras");
    }

    @Test
    void theExtrasKeepAnswersApartFromRowsAndDropAnAnswerThatNoLongerHolds() {
        String sku = shop.newProduct(10);
        browser.signIn(shop, shop.newBuyer().account());
        browser.driver.get(shop.url("/extras"));
        browser.click("[name=sku] [value=" + sku + "]");
        browser.click("#reviews [value='1']");
        browser.expectText("#reviews .kept", "Just what I wanted");

        browser.click("[name=sku] [value=mug]");
        assertThat(browser.visible("#reviews .answers li")).isEmpty();

        browser.click("#reviews [value='1']");
        browser.expectText("#reviews .kept", "Just what I wanted");
        assertThat(browser.find("#reviews").getText()).containsSubsequence("ANSWERS", "201", "WHAT THE SHOP HAS KEPT");

        // The script sets the field, so that only the refused request can clear the answer.
        browser.run("document.querySelector('[name=comment]').value = ' ';");
        browser.click("#reviews [value='1']");
        browser.expectText("#problem", "must not be blank");
        assertThat(browser.visible("#reviews .answers li")).isEmpty();
        assertThat(browser.console()).allMatch(line -> line.contains("400"));
    }

    @Test
    void aVisitorIsLedThroughSignInToCheckoutAndTheOrder() throws IOException {
        browser.driver.get(shop.url("/"));

        browser.expectToFit("products");

        browser.click("#mug a");
        browser.click("main button");
        browser.expectText("h1", "Checkout");
        browser.expectText(".price", "$12.00 each");
        browser.expectToFit("checkout");
        browser.click("main button");

        browser.expectText("[data-order]", "1 × Enamel mug");
        browser.expectToFit("order");
        String number = browser.find("[data-order]").getDomAttribute("data-order");
        browser.click(".brand");
        browser.expectText(".list", number + "\n1 Jun 2026, 12:00 UTC");
        browser.expectToFit("orders");
    }
}
