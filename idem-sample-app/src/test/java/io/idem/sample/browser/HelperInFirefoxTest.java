package io.idem.sample.browser;

import static io.idem.sample.support.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What differs between browsers: restored forms, disabled buttons, aborts, and the order of events. */
class HelperInFirefoxTest {

    private static final String FORM =
            "<form method=post action=order data-idem=pay><button name=how value=card>Pay</button></form>";

    @AutoClose
    private static Firefox firefox;

    @AutoClose
    private ScriptedSite site;

    @BeforeAll
    static void startFirefox() throws IOException {
        firefox = new Firefox();
    }

    @BeforeEach
    void startSite() throws IOException {
        site = new ScriptedSite();
    }

    @Test
    void aFormIsSentOnceAndBackMakesItUsableWithAFreshToken() {
        firefox.open(site.show(FORM));
        expect("document.forms[0]._idem_key.value", "t1");
        firefox.run("window.restored = true;");

        firefox.click();
        expect("document.body.textContent", "done");
        firefox.run("setTimeout(() => history.back());");

        expect("document.forms[0]._idem_key.value", "t2");
        expect("window.restored", "true");
        firefox.run("await new Promise(resolve => setTimeout(resolve, 600));");
        firefox.click();
        eventually(() -> assertThat(site.posts)
                .extracting(ScriptedSite.Sent::body)
                .containsExactly("how=card&_idem_key=t1", "how=card&_idem_key=t2"));
    }

    @Test
    void clicksWhileTheAnswerIsAwaitedSendNothing() {
        site.replies.add(ScriptedSite.reply(204, ""));
        firefox.open(site.show(FORM.replace("<form", "<form data-idem-unlock=600")));

        IntStream.range(0, 5).forEach(click -> firefox.click());

        eventually(() -> assertThat(site.posts).isNotEmpty());
        expect("document.querySelector('button').disabled", "true");
        assertThat(site.posts).hasSize(1);
    }

    @Test
    void anActionRetriesWithOneKey() {
        firefox.open(site.show(""));
        site.replies.addAll(
                List.of(ScriptedSite.BROKEN_OFF, ScriptedSite.NEVER, ScriptedSite.problem(409, "in-flight")));

        assertThat(firefox.run("""
                const {action} = await import('/app/idem/idem.js');
                return (await action({timeout: 2000})('order', {body: 'mug'})).text();""")).isEqualTo("done");

        assertThat(site.posts).hasSizeGreaterThanOrEqualTo(4).allSatisfy(post -> {
            assertThat(post.key()).isEqualTo(site.posts.get(0).key());
            assertThat(post.body()).isEqualTo("mug");
        });
    }

    @ParameterizedTest
    @CsvSource({"1e9, 0", "-1e9, 1"})
    void aClickOnTheNextPageCountsOnlyAfterTheBurst(String clock, String clicks) {
        // The page's clock stands in the future or the past, so the burst goes on or is over however slow the machine
        // is.
        firefox.open(site.show("<script>var clicks = 0; performance.now = () => " + clock + "</script>"
                + "<button onclick=\"location.search ? clicks++ : location.search = 'next'\">Next</button>"));
        firefox.click();
        expect("location.search + ' ' + document.readyState", "?next complete");

        firefox.click();

        assertThat(firefox.run("return clicks;")).isEqualTo(clicks);
    }

    @Test
    void aPageTakesNoClickUntilTheScriptHasRun() {
        firefox.open("about:blank");
        site.scriptArrives = new CompletableFuture<>();
        String page = site.show("""
            <link rel=stylesheet href=/app/idem/idem.css><style>:root { animation-duration: 600s !important }</style>
            <script>var clicks = 0; requestAnimationFrame(() => window.shown = true)</script><button onclick=clicks++>Pay</button>""");
        firefox.run("setTimeout(() => location = '" + page + "');");
        expect("window.shown + ' ' + document.readyState", "true interactive");

        firefox.click();
        assertThat(firefox.run("return clicks;")).isEqualTo("0");

        site.scriptArrives.complete(null);
        expect("document.readyState", "complete");
        firefox.click();
        assertThat(firefox.run("return clicks;")).isEqualTo("1");
    }

    private static void expect(String expression, String value) {
        eventually(() -> assertThat(firefox.run("return " + expression + ";")).isEqualTo(value));
    }
}
