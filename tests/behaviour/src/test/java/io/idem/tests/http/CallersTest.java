package io.idem.tests.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.IdempotencyCallerResolver;
import io.idem.IdempotencyRecords;
import io.idem.Idempotent;
import io.idem.KeyScope;
import io.idem.KeySource;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpSession;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Callers in an application without Spring Security's filters. */
class CallersTest {

    private static final Node plain = Node.on(Setup.H2).start(Handlers.class);
    private static final Node byApiKey =
            Node.on(Setup.H2).with("idem.caller.header", "X-Api-Key").start(Handlers.class);

    @AfterAll
    static void stop() {
        plain.close();
        byApiKey.close();
    }

    @Test
    void twoMerchantsWithAShortKeyAreRefusedUntilIdemIsToldOfTheirApiKey() {
        for (String merchant : new String[] {"secret-a", "secret-b"}) {
            Reply refused = plain.post("/pay")
                    .key("1001")
                    .header("X-Api-Key", merchant)
                    .send()
                    .is("400 caller-unknown");
            assertThat(refused.member("detail")).contains("UUID", "idem.caller.header");
        }

        Request pay = byApiKey.post("/pay").key("1001");
        Reply a = pay.header("X-Api-Key", "secret-a").send().is("200");
        Reply b = pay.header("X-Api-Key", "secret-b").send().is("200");
        pay.header("x-api-key", "secret-a").send().replays(a);
        pay.header("X-Api-Key", "secret-b").send().replays(b);
        assertThat(byApiKey.bean(JdbcTemplate.class).queryForList("SELECT caller FROM idem_record", String.class))
                .noneMatch(caller -> caller.contains("secret"));
    }

    @Test
    void anUnidentifiedCallersResultNeedsTheCredentialsOfItsFirstRequest() {
        Request pay = plain.post("/pay").key(Keys.fresh());
        Reply first = pay.header("Authorization", "Bearer old").send().is("200");

        Reply refreshed = pay.header("Authorization", "Bearer new").send().is("409 caller-changed");
        assertThat(refreshed.member("detail")).doesNotContain("new key", "another key");
        pay.send().is("409 caller-changed");
        pay.header("Authorization", "Bearer old").send().replays(first);
    }

    @Test
    void anUnidentifiedCallersResultNeedsItsSessionEvenIfTheCallHasEndedIt() {
        String mine = newSession(plain);
        Request pay = plain.post("/pay-and-leave").key(Keys.fresh());
        Reply first = pay.header("Cookie", mine).send().is("200");

        pay.header("Cookie", newSession(plain)).send().is("409 caller-changed");
        pay.header("Cookie", mine).send().replays(first);
    }

    @Test
    void aSessionThatBeganAfterTheFirstRequestDoesNotSpoilItsRetry() {
        Request pay = plain.post("/pay").key(Keys.fresh());
        Reply first = pay.send().is("200");
        pay.header("Cookie", newSession(plain)).send().replays(first);
    }

    @Test
    void aBusinessKeyRunsOnceForEverybodyAndIsReplayedOnlyToItsCaller() {
        Request coupon = byApiKey.post("/auto").body("text/plain", Keys.fresh());
        Reply first = coupon.header("X-Api-Key", "a").send().is("200");

        coupon.header("X-Api-Key", "b").send().is("422 key-reused");
        coupon.send().is("422 key-reused");
        coupon.header("X-Api-Key", "a").send().replays(first);
    }

    @Test
    void aGlobalKeyIsReplayedToAnybodyAndACallersKeyRunsForEach() {
        Request global = byApiKey.post("/global").body("text/plain", Keys.fresh());
        Reply first = global.header("X-Api-Key", "a").send().is("200");
        global.header("X-Api-Key", "b").send().replays(first);
        global.header("Authorization", "Signature 2").send().replays(first);

        Request own = byApiKey.post("/own").body("text/plain", "campaign");
        own.send().is("400 caller-unknown");
        own.header("X-Api-Key", "a").send().is("200");
        own.header("X-Api-Key", "b").send().is("200");
        own.header("X-Api-Key", "b").send().is("200 replay");
    }

    @Test
    void contentIsARepeatForTheSameCallerWithinItsWindow() {
        Request review = plain.post("/review").body("text/plain", Keys.fresh());
        review.send().is("400 caller-unknown");

        Request mine = review.header("Cookie", newSession(plain));
        Reply first = mine.send().is("200");
        mine.send().replays(first);
        mine.body("text/plain", "other words").send().is("200");
        review.header("Cookie", newSession(plain)).send().is("200");
        review.header("Authorization", "Bearer a").send().is("200");
        review.header("Authorization", "Bearer b").send().is("200");

        Awaitility.await()
                .atMost(Duration.ofSeconds(30))
                .until(() -> mine.send().summary().equals("200"));
    }

    @Test
    void aResolverBeanReplacesTheHeader() {
        try (Node node =
                Node.on(Setup.H2).with("idem.caller.header", "X-Api-Key").start(Handlers.class, Tenants.class)) {
            Request pay = node.post("/pay").key("1");
            Reply first = pay.header("X-Tenant", "north")
                    .header("X-Api-Key", "a")
                    .send()
                    .is("200");

            pay.header("X-Tenant", "north").header("X-Api-Key", "b").send().replays(first);
            pay.header("X-Tenant", "south").send().is("200");
            pay.header("X-Api-Key", "a").send().is("400 caller-unknown");
            assertThat(node.bean(IdempotencyRecords.class).find("POST /pay", "1", "north"))
                    .isPresent();
        }
    }

    @Test
    void twoApplicationsOnOneTableDoNotShareKeys() {
        var stores = Setup.H2.fresh();
        String key = Keys.fresh();
        try (Node shop = Node.on(stores).with("spring.application.name", "shop").start(Handlers.class);
                Node bank = Node.on(stores).with("idem.namespace", "bank").start(Handlers.class)) {
            shop.post("/pay").key(key).send().is("200");
            bank.post("/pay").key(key).send().is("200");
        }
    }

    static String newSession(Node node) {
        return node.post("/session").send().header("Set-Cookie").split(";", 2)[0];
    }

    record Tenants(HttpServletRequest request) implements IdempotencyCallerResolver {
        @Override
        public String currentCaller() {
            return request.getHeader("X-Tenant");
        }
    }

    @RestController
    static class Handlers {

        @PostMapping("/session")
        void session(HttpSession session) {}

        @PostMapping("/pay")
        @Idempotent
        String pay() {
            return Keys.fresh();
        }

        @PostMapping("/pay-and-leave")
        @Idempotent
        String payAndLeave(HttpSession session) {
            session.invalidate();
            return Keys.fresh();
        }

        @PostMapping("/auto")
        @Idempotent(key = "#key")
        String auto(@RequestBody String key) {
            return Keys.fresh();
        }

        @PostMapping("/global")
        @Idempotent(key = "#key", scope = KeyScope.GLOBAL)
        String global(@RequestBody String key) {
            return Keys.fresh();
        }

        @PostMapping("/own")
        @Idempotent(key = "#key", scope = KeyScope.CALLER)
        String own(@RequestBody String key) {
            return Keys.fresh();
        }

        @PostMapping("/review")
        @Idempotent(source = KeySource.CONTENT, retention = "3s")
        String review(@RequestBody String text) {
            return Keys.fresh();
        }
    }
}
