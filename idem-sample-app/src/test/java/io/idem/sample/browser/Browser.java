package io.idem.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.sample.support.Patience;
import io.idem.sample.support.Shop;
import io.idem.testservers.Chromium;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.logging.LogType;

/** A browser, and what the tests do in it. */
final class Browser implements AutoCloseable {

    record Spot(double x, double y) {}

    final ChromeDriver driver;
    private final List<Spot> clicked = new ArrayList<>();

    Browser(String... moreFlags) {
        driver = Chromium.start(moreFlags);
    }

    void signIn(Shop shop, String account) {
        driver.get(shop.url("/login"));
        // That page has ended the helper's memory of the last click.
        clicked.clear();
        run("""
            const form = document.querySelector('main form');
            form.username.value = arguments[0];
            await fetch(form.action, {method: 'POST', body: new URLSearchParams(new FormData(form)), redirect: 'manual'});""", account);
    }

    WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    List<String> texts(String selector) {
        return driver.findElements(By.cssSelector(selector)).stream()
                .map(WebElement::getText)
                .toList();
    }

    /** A click that is meant: on the spot of one of the last two, it comes after a pause. */
    void click(String selector) {
        Spot spot = spotOf(selector);
        boolean sameSpot = clicked.stream()
                .skip(Math.max(0, clicked.size() - 2))
                .anyMatch(last -> Math.hypot(spot.x() - last.x(), spot.y() - last.y()) < 60);
        new Actions(driver).pause(sameSpot ? 600 : 0).perform();
        find(selector).click();
        clicked.add(spot);
    }

    /** Opens the question that a button lies behind, and clicks the button. */
    void confirm(String button) {
        if (!find(button).isDisplayed()) {
            click("details:has(" + button + ") > summary");
        }
        click(button);
    }

    /** Scrolls the element into view, and returns its middle. */
    Spot spotOf(String selector) {
        List<?> middle = (List<?>) run("""
            arguments[0].scrollIntoView({block: 'nearest'});
            const box = arguments[0].getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];""", find(selector));
        return new Spot(((Number) middle.get(0)).doubleValue(), ((Number) middle.get(1)).doubleValue());
    }

    /**
     * Clicks or taps one spot. After the first, it waits for what that does, as if the page were that fast: the events carry
     * times 150 ms apart, however slow the machine is.
     */
    void burst(Spot spot, int clicks, boolean touch, Runnable afterFirst) {
        double start = System.currentTimeMillis() / 1000.0;
        for (int i = 0; i < clicks; i++) {
            double time = start + 0.15 * i;
            if (touch) {
                tap(spot, time);
            } else {
                for (String type : List.of("mousePressed", "mouseReleased")) {
                    driver.executeCdpCommand(
                            "Input.dispatchMouseEvent",
                            Map.of(
                                    "type",
                                    type,
                                    "x",
                                    spot.x(),
                                    "y",
                                    spot.y(),
                                    "button",
                                    "left",
                                    "clickCount",
                                    i + 1,
                                    "timestamp",
                                    time));
                }
            }
            if (i == 0) {
                afterFirst.run();
            }
        }
        // Long enough for a click that got through to show.
        new Actions(driver).pause(600 + 150L * clicks).perform();
        clicked.add(spot);
    }

    /** Taps one spot 700 ms apart, which is too slow for the browser helper to take the taps for one. */
    void tapSlowly(Spot spot, int taps) {
        for (int i = 0; i < taps; i++) {
            tap(spot, System.currentTimeMillis() / 1000.0);
            new Actions(driver).pause(700).perform();
        }
    }

    private void tap(Spot spot, double time) {
        List<?> finger = List.of(Map.of("x", spot.x(), "y", spot.y()));
        driver.executeCdpCommand(
                "Input.dispatchTouchEvent", Map.of("type", "touchStart", "touchPoints", finger, "timestamp", time));
        driver.executeCdpCommand(
                "Input.dispatchTouchEvent",
                Map.of("type", "touchEnd", "touchPoints", List.of(), "timestamp", time + 0.03));
    }

    /** Unlike {@link #texts}, this leaves out what cannot be seen, and does not wait for an element to appear. */
    List<?> visible(String selector) {
        return (List<?>) run(
                "return [...document.querySelectorAll(arguments[0])].filter(each => each.checkVisibility()).map(each => each.innerText);",
                selector);
    }

    String textAt(Spot spot) {
        return (String)
                run("return document.elementFromPoint(arguments[0], arguments[1]).textContent;", spot.x(), spot.y());
    }

    void resize(int width, int height) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1.5, "mobile", width < 600));
    }

    void expectInView(String selector) {
        Patience.eventually(() -> assertThat(run(
                        "const box = arguments[0].getBoundingClientRect(); return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight;",
                        find(selector)))
                .as(selector + " is in view")
                .isEqualTo(true));
    }

    /** Fails if the page is wider than a phone or a desktop. Leaves a screenshot of each in target/screenshots. */
    void expectToFit(String name) throws IOException {
        Path folder = Files.createDirectories(Path.of("target", "screenshots"));
        // The pointer would otherwise highlight whatever moves under it.
        driver.executeCdpCommand("Input.dispatchMouseEvent", Map.of("type", "mouseMoved", "x", 0, "y", 0));
        for (int width : List.of(360, 1180)) {
            resize(width, 400);
            resize(width, ((Number) run("return document.documentElement.scrollHeight;")).intValue());
            Files.write(folder.resolve(name + "-" + width + ".png"), driver.getScreenshotAs(OutputType.BYTES));
            assertThat(run("return document.documentElement.scrollWidth;"))
                    .as("the width of %s", name)
                    .isEqualTo((long) width);
        }
        resize(1180, 740);
    }

    void type(String selector, String text) {
        find(selector).clear();
        find(selector).sendKeys(text);
    }

    String token() {
        return find("[name=_idem_key]").getDomProperty("value");
    }

    void expectText(String selector, String text) {
        Patience.eventually(() -> assertThat(find(selector).getText()).contains(text));
    }

    /** Runs the body of an async function in the page, and returns its result. */
    Object run(String script, Object... arguments) {
        return driver.executeScript("return (async () => {" + script + "})()", arguments);
    }

    /** What the console has said since the last call, such as a violation of the content security policy. */
    List<String> console() {
        return driver.manage().logs().get(LogType.BROWSER).getAll().stream()
                .map(LogEntry::getMessage)
                .toList();
    }

    @Override
    public void close() {
        driver.quit();
    }
}
