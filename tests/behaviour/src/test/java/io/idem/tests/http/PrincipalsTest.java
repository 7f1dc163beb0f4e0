package io.idem.tests.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.IdempotencyRecords;
import io.idem.Idempotent;
import io.idem.KeyScope;
import io.idem.KeySource;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import org.apache.shiro.mgt.DefaultSecurityManager;
import org.apache.shiro.subject.SimplePrincipalCollection;
import org.apache.shiro.subject.Subject;
import org.apache.shiro.web.servlet.ShiroHttpServletRequest;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.oauth2.jwt.Jwt;
import org.springframework.security.oauth2.server.resource.authentication.JwtAuthenticationToken;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.filter.OncePerRequestFilter;

/** Principals as hand-written filters, Shiro and several issuers make them. */
@ExtendWith(OutputCaptureExtension.class)
class PrincipalsTest {

    private static final Node node = Node.on(Setup.H2).start(SignIn.class, Orders.class);

    @AfterAll
    static void stop() {
        node.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"object", "record", "shiro"})
    void aUserWithoutANameIsKnownByItsCredentialsAndNeverByItsToString(String kind) {
        String key = Keys.fresh();
        Request order = node.post("/orders/" + key).key(key).header("X-Sign-In", kind);

        Reply first = order.header("Authorization", "Bearer anna").send().is("200");

        order.header("Authorization", "Bearer anna").send().replays(first);
        order.header("Authorization", "Bearer bert").send().is("409 caller-changed");
        assertThat(order.send().is("400 caller-unknown").member("detail")).contains("IdempotencyCallerResolver");
        assertThat(node.effects(key)).isOne();
        assertThat(node.bean(JdbcTemplate.class)
                        .queryForList("SELECT caller FROM idem_record WHERE idem_key = ?", String.class, key))
                .containsExactly("");
    }

    @Test
    void theLogNamesTheResolverOnceAndAGlobalKeyNeedsNoCaller(CapturedOutput log) {
        try (Node fresh = Node.on(Setup.MEMORY).start(SignIn.class, Orders.class)) {
            fresh.post("/callbacks/1").header("X-Sign-In", "record").send().is("200");
            for (int i = 0; i < 3; i++) {
                fresh.post("/orders/a")
                        .key(Keys.fresh())
                        .header("X-Sign-In", "record")
                        .header("Authorization", "a")
                        .send()
                        .is("200");
            }
        }

        assertThat(log.getAll()).containsOnlyOnce("IdempotencyCallerResolver").doesNotContain("password-hash");
    }

    @Test
    void aCallersHeaderThatUsersShareIsNoCredential() {
        try (Node gateway =
                Node.on(Setup.MEMORY).with("idem.caller.header", "X-Api-Key").start(SignIn.class, Orders.class)) {
            gateway.post("/reviews/a")
                    .header("X-Sign-In", "record")
                    .header("X-Api-Key", "all")
                    .send()
                    .is("400 caller-unknown");
        }
    }

    @Test
    void aNumberIsAName() {
        Request order = node.post("/orders/number").key("1").header("X-Sign-In", "number");

        order.send().is("200");

        assertThat(node.bean(IdempotencyRecords.class).find("POST /orders/{}", "1", "42"))
                .isPresent();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/orders/", "/coupons/", "/reviews/"})
    void twoIssuersWithOneSubjectNeverSeeEachOthersAnswer(String path) {
        Request order = node.post(path + Keys.fresh()).key(Keys.fresh());

        Reply first = order.header("X-Sign-In", "https://north.example").send().is("200");

        order.header("X-Sign-In", "https://south.example").send().is("422 key-reused");
        order.header("X-Sign-In", "https://north.example").send().replays(first);
    }

    record Account(String login, String hash) {}

    static class SignIn extends OncePerRequestFilter {

        @Override
        protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
                throws ServletException, IOException {
            String kind = request.getHeader("X-Sign-In");
            if (kind.equals("shiro")) {
                Subject user = new Subject.Builder(new DefaultSecurityManager())
                        .principals(new SimplePrincipalCollection(new Account("anna", Keys.fresh()), "realm"))
                        .buildSubject();
                user.execute(() -> {
                    chain.doFilter(new ShiroHttpServletRequest(request, request.getServletContext(), true), response);
                    return null;
                });
                return;
            }
            SecurityContextHolder.getContext()
                    .setAuthentication(
                            switch (kind) {
                                case "object" -> signedIn(new Object());
                                case "record" -> signedIn(new Account("anna", "password-hash"));
                                case "number" -> signedIn(42L);
                                default ->
                                    new JwtAuthenticationToken(
                                            Jwt.withTokenValue("a")
                                                    .header("alg", "none")
                                                    .subject("1")
                                                    .issuer(kind)
                                                    .build(),
                                            List.of());
                            });
            try {
                chain.doFilter(request, response);
            } finally {
                SecurityContextHolder.clearContext();
            }
        }

        private static Authentication signedIn(Object user) {
            return new UsernamePasswordAuthenticationToken(user, null, List.of());
        }
    }

    @RestController
    static class Orders {

        @Autowired
        private Effects effects;

        @PostMapping("/orders/{row}")
        @Idempotent
        String order(@PathVariable String row) {
            effects.add(row);
            return Keys.fresh();
        }

        @PostMapping("/coupons/{code}")
        @Idempotent(key = "#code")
        String coupon(@PathVariable String code) {
            return Keys.fresh();
        }

        @PostMapping("/reviews/{text}")
        @Idempotent(source = KeySource.CONTENT, retention = "1h")
        String review() {
            return Keys.fresh();
        }

        @PostMapping("/callbacks/{payment}")
        @Idempotent(key = "#payment", scope = KeyScope.GLOBAL)
        void callback(@PathVariable String payment) {}
    }
}
