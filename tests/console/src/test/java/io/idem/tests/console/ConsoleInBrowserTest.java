package io.idem.tests.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.IdempotencyEvent;
import io.idem.tests.console.Payments.Trouble;
import io.idem.tests.support.Heavy;
import io.idem.tests.support.Setup;
import io.idem.testservers.Chromium;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.csrf.CookieCsrfTokenRepository;
import org.springframework.security.web.csrf.CsrfToken;
import org.springframework.security.web.csrf.CsrfTokenRequestHandler;
import org.springframework.security.web.csrf.XorCsrfTokenRequestAttributeHandler;

/** The console in Chromium, behind Spring Security's sign-in form and its CSRF protection. Leaves pictures in target/screenshots. */
@Heavy
class ConsoleInBrowserTest {

    private static final String MARKUP = "<img src=x onerror=alert(1)>";

    private static ChromeDriver browser;

    @BeforeAll
    static void start() {
        browser = Chromium.start();
    }

    @AfterAll
    static void stop() {
        browser.quit();
    }

    @ParameterizedTest
    @EnumSource
    void anOperatorFindsAChargeAndHasItBookedWithTheKeyboardAlone(Stack stack) throws IOException {
        try (Site site = Site.withSignIn(stack, Setup.POSTGRES)) {
            site.fail("order-1041", Trouble.DEADLOCK);
            site.fail("order-1042", Trouble.NO_ANSWER);
            site.fail("order-1042", Trouble.NO_ANSWER);
            open(site);

            tabTo("#search");
            press("1042", Keys.ENTER);
            eventually(() ->
                    assertThat(browser.findElements(By.cssSelector("tbody tr"))).hasSize(1));
            assertThat(browser.switchTo().activeElement()).isEqualTo(find("#search"));
            tabTo("tbody a");
            press(Keys.ENTER);
            expectText(
                    ".time-line",
                    "Key at the provider: " + site.providerKeys("order-1042").get(0));
            assertThat(find(".time-line").getText())
                    .containsSubsequence(
                            "First try",
                            "SocketTimeoutException",
                            "Step charge",
                            "Retry by the client",
                            "No retry can get past the step");
            expectToFit("call");

            tabTo(".time-line [name=settle]");
            press(Keys.ENTER, "{}", Keys.TAB, "Found in the dashboard", Keys.ENTER);
            expectText(".problem", "Charge(String id, long cents)");
            expectToFit("question");
            find("#result").sendKeys(Keys.BACK_SPACE, "\"id\":\"ch_7\",\"cents\":1250}", Keys.TAB, Keys.ENTER);
            expectText("#notice", "The step is done.");
            expectText(".time-line .badge", "Done");
            expectText(".time-line", "The finisher tries again at");

            tabTo("[name=finish]");
            press(Keys.ENTER, Keys.ENTER);
            expectText("#notice", "The finisher will retry");
            eventually(() -> assertThat(site.ledger().booked).containsOnly(Map.entry("order-1042", "ch_7")));
            eventually(() -> {
                find("#refresh").sendKeys(Keys.ENTER);
                assertThat(find(".time-line").getText())
                        .containsSubsequence("ann asked the finisher", "Retry by the finisher", "It is done");
            });
            assertThat(site.ledger().events)
                    .anyMatch(event -> event instanceof IdempotencyEvent.Changed change
                            && change.reason().equals("Found in the dashboard"));
            expectNoComplaintButRefusals();
        }
    }

    @Test
    void pagesFitAPhoneAndKeepTextAsTextAndAStaleChangeShowsTheNewState() throws IOException {
        try (Site site = Site.withSignIn(
                Stack.MVC,
                Setup.POSTGRES,
                "server.servlet.context-path=/shop",
                "management.endpoints.web.base-path=/ops")) {
            String order = MARKUP + "x".repeat(150);
            site.fail(order, Trouble.DEADLOCK);
            IntStream.range(0, 26)
                    .forEach(number -> site.fail("order-" + number, number == 25 ? Trouble.REFUSED : Trouble.DEADLOCK));
            open(site, "/shop/ops/idempotency/console");

            expectText("tbody tr", MARKUP);
            expectToFit("list");
            browser.findElement(By.linkText("Next page")).click();
            expectText("tbody tr", "order-24");
            find("#waitsFor").sendKeys("An operator");
            find("#find").click();
            expectText("tbody tr", "Its client was told no");
            browser.findElement(By.linkText("Operations")).click();
            expectText("tbody", "transactional, because");
            expectToFit("operations");

            browser.findElement(By.cssSelector("tbody a")).click();
            expectText("tbody tr", MARKUP);
            find("tbody a").click();
            find("#show-stored").click();
            expectText("#stored", MARKUP);
            expectToFit("long-key");
            assertThat(browser.executeScript("return document.images.length")).isEqualTo(0L);

            site.pay(order);
            find("[name=free]").click();
            find("dialog .primary").click();
            expectText("#notice", "has moved on");
            expectText(".title .badge", "Done");
            assertThat(site.providerKeys(order)).hasSize(1);
            expectNoComplaintButRefusals();
        }
    }

    @Test
    void aChangeNeedsTheCsrfTokenAlsoWhereThatIsACookieAndAFrameShowsNoButton() {
        try (Site site = Site.start(Stack.MVC, Setup.MEMORY, SinglePageSecurity.class)) {
            String id = site.fail("order-1", Trouble.DEADLOCK);
            open(site);
            expectText("tbody tr", "order-1");

            assertThat(browser.executeScript(
                            "return fetch(arguments[0], {method: 'POST', headers: {'Content-Type': 'application/json'}, body: '{}'}).then(answer => answer.status)",
                            id))
                    .isEqualTo(403L);
            find("tbody a").click();
            find("[name=hold]").click();
            find("dialog .primary").click();
            expectText(".title .badge", "On hold");

            browser.get("http://127.0.0.1:" + site.port() + "/login");
            browser.executeScript(
                    "document.body.append(Object.assign(document.createElement('iframe'), {src: arguments[0]}))",
                    Site.ENDPOINT + "/console");
            browser.switchTo().frame(0);
            expectText("main", "does not work inside a frame");
            browser.switchTo().defaultContent();
        }
    }

    /** Takes the cookie's own value in the header, as Spring Security advises for single-page applications, and allows frames. */
    static class SinglePageSecurity extends SignIn.UnderMvc {

        @Bean
        @Override
        SecurityFilterChain chain(HttpSecurity http) throws Exception {
            XorCsrfTokenRequestAttributeHandler masking = new XorCsrfTokenRequestAttributeHandler();
            return super.chain(http.headers(headers -> headers.frameOptions(frames -> frames.disable()))
                    .csrf(csrf -> csrf.csrfTokenRepository(CookieCsrfTokenRepository.withHttpOnlyFalse())
                            .csrfTokenRequestHandler(new CsrfTokenRequestHandler() {
                                @Override
                                public void handle(
                                        HttpServletRequest request,
                                        HttpServletResponse response,
                                        Supplier<CsrfToken> token) {
                                    masking.handle(request, response, token);
                                }

                                @Override
                                public String resolveCsrfTokenValue(HttpServletRequest request, CsrfToken token) {
                                    String header = request.getHeader(token.getHeaderName());
                                    return header != null ? header : masking.resolveCsrfTokenValue(request, token);
                                }
                            })));
        }
    }

    private static void open(Site site) {
        open(site, Site.ENDPOINT + "/console");
    }

    private static void open(Site site, String path) {
        resize(1180, 740);
        browser.get("http://127.0.0.1:" + site.port() + path);
        find("[name=username]").sendKeys("ann", Keys.TAB, SignIn.PASSWORD, Keys.ENTER);
        expectText("#operator", "Signed in as ann");
        expectText("h1", "Open calls");
        // The sign-in page is not the console's.
        browser.manage().logs().get(LogType.BROWSER);
        browser.navigate().refresh();
        expectText("h1", "Open calls");
    }

    private static WebElement find(String selector) {
        return browser.findElement(By.cssSelector(selector));
    }

    private static void press(CharSequence... keys) {
        new Actions(browser).sendKeys(keys).perform();
    }

    private static void tabTo(String selector) {
        WebElement wanted = find(selector);
        for (int presses = 0;
                presses < 20 && !browser.switchTo().activeElement().equals(wanted);
                presses++) {
            press(Keys.TAB);
        }
        assertThat(browser.switchTo().activeElement()).as(selector).isEqualTo(wanted);
    }

    private static void expectText(String selector, String text) {
        eventually(() -> assertThat(find(selector).getText()).contains(text));
    }

    private static void eventually(ThrowingRunnable check) {
        await().atMost(Duration.ofMinutes(1))
                .pollDelay(Duration.ZERO)
                .pollInSameThread()
                .ignoreExceptions()
                .untilAsserted(check);
    }

    /** A violation of the content security policy, or a script's error, would show here. */
    private static void expectNoComplaintButRefusals() {
        assertThat(browser.manage().logs().get(LogType.BROWSER).getAll())
                .map(LogEntry::getMessage)
                .allMatch(line -> line.contains("status of 400"));
    }

    private static void expectToFit(String name) throws IOException {
        Path folder = Files.createDirectories(Path.of("target", "screenshots"));
        for (int width : List.of(360, 1180)) {
            resize(width, 400);
            resize(
                    width,
                    Math.min(
                            1600,
                            ((Number) browser.executeScript("return document.documentElement.scrollHeight"))
                                    .intValue()));
            Files.write(folder.resolve(name + "-" + width + ".png"), browser.getScreenshotAs(OutputType.BYTES));
            assertThat((Long) browser.executeScript("return document.documentElement.scrollWidth"))
                    .as("the width of %s", name)
                    .isLessThanOrEqualTo(width);
        }
    }

    private static void resize(int width, int height) {
        browser.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", width < 600));
    }
}
