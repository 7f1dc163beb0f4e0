package io.idem.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.sample.support.Client;
import io.idem.sample.support.Patience;
import io.idem.sample.support.Shop;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.OutputType;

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
        "callbacks,  4, 4 payments, 1 payment, 3,  4, 1",
        "redelivery, 3, 3 credits,  1 credit,  0,  3, 1"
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
        resize(1180, 740);
        browser.driver.get(shop.url("/lab"));

        browser.click("[data-mishap=" + mishap + "]");

        browser.expectText("#guarded .verdict", guarded);
        assertThat(browser.texts(".verdict")).containsExactly(unguarded, guarded);
        assertThat(browser.texts("#guarded tbody tr"))
                .hasSize(requests)
                .noneMatch(row -> row.contains("undefined"))
                .filteredOn(row -> row.contains("replayed"))
                .hasSize(replays);
        assertThat(browser.texts("#unguarded .row")).hasSize(unguardedRows);
        assertThat(shop.count("lab_row WHERE twin = 'unguarded'")).isEqualTo(unguardedRows);
        assertThat(shop.count("lab_row WHERE twin = 'guarded'")).isEqualTo(guardedRows);
        // The browser reports each twin's 503.
        assertThat(browser.console()).hasSize(mishap.equals("charged") ? 2 : 0);
        fitsDesktopAndPhone(mishap);
    }

    @Test
    void staffFindLookAlikeOrdersAndStrayPaymentsInTheQueueAndCloseThem() throws IOException {
        Client buyer = shop.newBuyer();
        String sku = shop.newProduct(10);
        buyer.order(sku, "first");
        String second = buyer.order(sku, "second").text("number");
        shop.callback("<b>stray</b>", "none", "PAID");
        browser.signIn(shop, "staff");
        browser.driver.get(shop.url("/staff/queue"));

        browser.click("main button");

        browser.expectText(".list", second);
        assertThat(browser.find(".list").getText()).contains("Payment <b>stray</b> of 1000 cents");
        fitsDesktopAndPhone("queue");
        browser.click("[value='order:" + second + "']");
        Patience.eventually(() -> assertThat(browser.find(".list").getText()).doesNotContain(second));
    }

    @Test
    void aVisitorIsLedThroughSignInToCheckoutAndTheOrder() throws IOException {
        browser.driver.get(shop.url("/"));

        fitsDesktopAndPhone("products");

        browser.click("#mug a");
        browser.click("main button");
        browser.expectText("h1", "Checkout");
        fitsDesktopAndPhone("checkout");
        browser.click("main button");

        browser.expectText("[data-order]", "1 × Enamel mug");
        fitsDesktopAndPhone("order");
    }

    /** Leaves a screenshot of each in target/screenshots. */
    private void fitsDesktopAndPhone(String name) throws IOException {
        Path folder = Files.createDirectories(Path.of("target", "screenshots"));
        for (int width : List.of(360, 1180)) {
            resize(width, 400);
            resize(width, ((Number) browser.run("return document.documentElement.scrollHeight;")).intValue());
            Files.write(folder.resolve(name + "-" + width + ".png"), browser.driver.getScreenshotAs(OutputType.BYTES));
            assertThat(browser.run(
                            "return document.documentElement.scrollWidth <= document.documentElement.clientWidth;"))
                    .as("%s fits %d pixels", name, width)
                    .isEqualTo(true);
        }
    }

    private void resize(int width, int height) {
        browser.driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1.5, "mobile", width < 600));
    }
}
