package io.idem.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.sample.support.Patience;
import java.io.IOException;
import java.util.Collections;
import java.util.Objects;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.openqa.selenium.Keys;

class HelperBurstTest {

    @AutoClose
    private static final Browser browser = new Browser();

    @AutoClose
    private ScriptedSite site;

    @BeforeEach
    void startSite() throws IOException {
        site = new ScriptedSite();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            stays                      |                                                             |                 | 3
            gets a spinner             | this.innerHTML = '<i>Wait</i>'                              |                 | 3
            is replaced                | this.replaceWith(this.cloneNode(true))                      |                 | 1
            is covered by a dialog     | this.after(this.cloneNode(true))                            |                 | 1
            is replaced, and may be    | this.replaceWith(this.cloneNode(true))                      | data-idem-rapid | 3
            """)
    void theRestOfABurstCountsOnlyForTheButtonThatItBeganOn(
            String button, String change, String attribute, long clicks) {
        site.open(
                browser,
                "<script>let clicks = 0</script><p %s><button style='position: absolute' onclick=\"clicks++; %s\"><b>Close</b></button>"
                        .formatted(Objects.toString(attribute, ""), Objects.toString(change, "")));

        browser.burst(browser.spotOf("button"), 3, false, () -> {});

        assertThat(browser.run("return clicks;"))
                .as("clicks on a button that " + button)
                .isEqualTo(clicks);
    }

    @Test
    void aLabelTicksItsBoxAtEveryClick() {
        site.open(
                browser,
                "<script>let ticks = 0</script><input id=box type=checkbox onchange=ticks++><label for=box>I agree</label>");

        browser.burst(browser.spotOf("label"), 2, false, () -> {});

        assertThat(browser.run("return ticks;")).isEqualTo(2L);
    }

    @Test
    void theKeyboardAScriptAndAnotherSpotAreNoPartOfABurstAndDoNotEndIt() {
        // The clock stands in the future, so the burst that the second page takes over does not end.
        site.open(browser, """
                <script>let clicks = 0; performance.now = () => 1e9</script>
                <button id=here onclick="location.search ? clicks++ : location.search = 'next'">Here</button>
                <button id=there onclick=clicks++ style="margin-left: 100px">There</button>""");
        browser.click("#here");
        Patience.eventually(() -> assertThat(browser.driver.getCurrentUrl()).endsWith("next"));

        browser.find("#here").sendKeys(Keys.ENTER);
        browser.run("document.querySelector('#here').click();");
        browser.click("#there");

        assertThat(browser.run("return clicks;")).isEqualTo(3L);
        browser.click("#here");
        assertThat(browser.run("return clicks;")).isEqualTo(3L);
    }

    @ParameterizedTest
    @CsvSource({"'', 1", "return false, 3"})
    void aBurstSendsAPlainFormOnceUnlessAScriptTakesItOver(String listener, long submits) {
        // After a 204 the page stays, as it does while a slow answer is awaited.
        site.replies.addAll(Collections.nCopies(3, ScriptedSite.reply(204, "")));
        site.open(
                browser,
                "<script>let submits = 0</script><form method=post onsubmit='submits++; " + listener
                        + "'><button>Sign in</button></form>");

        browser.burst(
                browser.spotOf("button"),
                3,
                false,
                () -> browser.run("await new Promise(resolve => setTimeout(resolve));"));

        assertThat(browser.run("return submits;")).isEqualTo(submits);
    }

    @Test
    void aPageWithoutStorageStillWorks() {
        site.open(browser, """
                <script>Object.defineProperty(window, 'sessionStorage', {get() { throw new DOMException('Blocked'); }})</script>
                <form method=post action=order data-idem=pay><button>Pay</button></form>""");

        browser.click("button");

        Patience.eventually(
                () -> assertThat(site.posts).extracting(ScriptedSite.Sent::body).containsExactly("_idem_key=t1"));
        assertThat(browser.console()).noneMatch(line -> line.contains("Blocked"));
    }
}
