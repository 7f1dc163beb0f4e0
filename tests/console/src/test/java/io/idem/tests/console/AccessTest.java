package io.idem.tests.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.IdempotencyEvent;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Who may use the endpoint over HTTP. */
class AccessTest {

    @ParameterizedTest
    @EnumSource
    void aSignedInUserNeedsTheRoleAndAnotherSiteCannotForgeAChange(Stack stack) {
        try (Site site = Site.withSignIn(stack, Setup.POSTGRES)) {
            String id = site.fail("order-1", Payments.Trouble.DEADLOCK);
            String version = site.get("/" + id).is("200").member("version");
            String free = "{\"action\":\"free\",\"version\":\"" + version + "\"}";

            for (String path : pathsOf(id)) {
                site.get(path).is("200");
                Reply refused = site.as("bob", path).method("GET").send().is("403");
                assertThat(refused.text())
                        .contains("IDEM_OPERATOR", "idem.operator.role")
                        .doesNotContain("order-1");
            }
            site.as("bob", "/" + id).json(free).send().is("403");

            // These are all that a form or a script on another site can send without the application's consent.
            String inQuery = "/" + id + "?action=free&version=" + version;
            for (Request forged : List.of(
                    site.as("ann", inQuery),
                    site.as("ann", inQuery).form("action=free&version=" + version),
                    site.as("ann", inQuery).body("text/plain", free),
                    site.as("ann", inQuery).body("multipart/form-data; boundary=x", "--x--"))) {
                assertThat(forged.send().status()).isIn(400, 415);
            }
            site.get(inQuery).is("200");

            assertThat(site.get("/" + id).member("version")).isEqualTo(version);
            site.as("ann", "/" + id).json(free).send().is("200");
        }
    }

    @ParameterizedTest
    @EnumSource
    void withoutSignInOnlyAManagementPortOfItsOwnWillDo(Stack stack) {
        Class<?> open = stack == Stack.MVC ? SignIn.NobodyUnderMvc.class : SignIn.NobodyUnderWebFlux.class;
        try (Site shared = Site.start(stack, Setup.POSTGRES, open)) {
            String id = shared.fail("order-1", Payments.Trouble.DEADLOCK);
            for (String path : pathsOf(id)) {
                assertThat(anonymous(shared.port(), path)
                                .method("GET")
                                .send()
                                .is("403")
                                .member("detail"))
                        .contains("management.server.port", "idem.operator.role");
            }
            anonymous(shared.port(), "/" + id).json("{}").send().is("403");
        }
        try (Site apart = Site.start(
                stack, Setup.POSTGRES, open, "management.server.port=0", "management.server.address=127.0.0.1")) {
            int port = apart.context().getEnvironment().getRequiredProperty("local.management.port", Integer.class);
            String id = apart.fail("order-1", Payments.Trouble.DEADLOCK);
            pathsOf(id)
                    .forEach(path -> anonymous(port, path).method("GET").send().is("200"));
            String endedAt = anonymous(port, "/" + id).method("GET").send().member("endedAt");

            anonymous(apart.port(), "").method("GET").send().is("404");
            anonymous(port, "/" + id)
                    .json("{\"action\":\"hold\",\"endedAt\":\"" + endedAt + "\"}")
                    .send()
                    .is("200");
            assertThat(apart.ledger().events).contains(new IdempotencyEvent.Changed("pay-order", id, "hold", "", ""));
        }
    }

    @Test
    void theRoleCanBeAnotherOneOrAWholeAuthorityAndTheEndpointIsReadOnlyUntilGranted() {
        try (Site site = Site.withSignIn(
                Stack.MVC,
                Setup.MEMORY,
                "idem.operator.role=SCOPE_operate",
                "management.endpoint.idempotency.access=read-only")) {
            assertThat(site.get("").is("403").member("detail")).contains("SCOPE_operate");
            assertThat(site.as("job", "/session").method("GET").send().is("200").member("mayChange"))
                    .isEqualTo("false");
            site.as("job", "/" + "0".repeat(64)).json("{}").send().is("405");
        }
    }

    private static List<String> pathsOf(String id) {
        return List.of(
                "",
                "?operation=pay-order&key=order-1",
                "/" + id,
                "/" + id + "/stored",
                "/operations",
                "/session",
                "/console",
                "/console.js");
    }

    private static Request anonymous(int port, String path) {
        return Request.post(port, Site.ENDPOINT + path);
    }
}
