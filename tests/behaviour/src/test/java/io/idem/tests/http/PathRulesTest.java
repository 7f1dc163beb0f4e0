package io.idem.tests.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecords;
import io.idem.Idempotent;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

class PathRulesTest {

    private static final Node node = Node.on(Setup.H2)
            .with("spring.config.import", "classpath:path-rules.yml")
            .with("idem.http.max-request-size", "1KB")
            .start(Handlers.class, Unproxyable.class);

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void aRuleGuardsAHandlerThatHasNoAnnotation() {
        String key = Keys.fresh();
        Request request = node.post("/api/" + key);
        request.send().is("400 key-missing");
        Reply first = request.key(key).send().is("200");

        request.key(key).send().replays(first);
        node.post("/%61pi;x=1/" + key).send().is("400 key-missing");
        request.method("PATCH").key(Keys.fresh()).send().is("200");
        request.method("PUT").send().is("200");
        assertThat(node.effects(key)).isEqualTo(3);
    }

    @Test
    void itsCallsAreTransactionalLikeAnyOther() {
        Request request = node.post("/api/busy").key(Keys.fresh());
        request.send().is("503");
        request.send().is("503");
        assertThat(node.effects("busy")).isZero();
    }

    @Test
    void aGatewaysRequestIdHasItsOwnHeaderAndWindowAndIsOptional() {
        String id = Keys.fresh();
        Request request = node.post("/orders/" + id);
        request.key(id).send().is("200");
        request.key(id).send().is("200");
        Reply first = request.header("X-Request-Id", id).send().is("200");
        request.header("X-Request-Id", id).send().replays(first);

        IdempotencyRecord record = node.bean(IdempotencyRecords.class)
                .find("POST /orders/{}", id, null)
                .orElseThrow();
        assertThat(Duration.between(record.createdAt(), record.expiresAt()))
                .isBetween(Duration.ofMinutes(5), Duration.ofMinutes(6));
    }

    @Test
    void anAnnotationWinsOverARule() {
        node.post("/api/annotated").send().is("200");
    }

    @Test
    void requestsThatAreNotGuardedAreNotBufferedOrLimited() {
        byte[] large = new byte[100_000];
        assertThat(node.post("/elsewhere").body("text/plain", large).send().text())
                .isEqualTo("100000");
        node.post("/orders/a").body("text/plain", large).send().is("200");
        node.post("/orders/a").form("a=" + "b".repeat(5000)).send().is("200");
        node.post("/api/a")
                .key(Keys.fresh())
                .body("text/plain", new byte[1025])
                .send()
                .is("413 request-too-large");
    }

    @Test
    void aRuleLeavesOutWhatItExcludes() {
        node.post("/api/login").send().is("200");
    }

    @ParameterizedTest
    @CsvSource({"/apis/**, POST", "/api/*/more, POST", "/api/annotated, TRACE"})
    void aRuleThatMatchesNoHandlerStopsTheStart(String paths, String methods) {
        assertThatThrownBy(() -> Node.on(Setup.H2)
                        .with(Map.of("idem.http.rules[0].paths", paths, "idem.http.rules[0].methods", methods))
                        .start(Handlers.class))
                .hasMessageContainingAll(paths, "matches no handler");
    }

    @Test
    void aRuleGuardsASampleOfSpringsAndMayBeNarrowerThanItsHandler() {
        try (Node clinic = Node.on(Setup.H2)
                .with(Map.of("spring.mvc.servlet.path", "/app", "idem.http.rules[0].paths", "/app/v2/owners"))
                .start(org.springframework.samples.clinic.Owners.class)) {
            Request add = clinic.post("/app/v2/owners").key(Keys.fresh());

            Reply first = add.send().is("200");

            add.send().replays(first);
        }
    }

    @Test
    void aRuleOverAHandlerThatCannotBeGuardedStopsTheStart() {
        assertThatThrownBy(() -> Node.on(Setup.H2)
                        .with("idem.http.rules[0].paths", "/**")
                        .start(Unproxyable.class))
                .hasMessageContainingAll("/elsewhere", "final", "narrow the rule");
    }

    @RestController
    static class Handlers {
        private final Effects effects;

        Handlers(Effects effects) {
            this.effects = effects;
        }

        @RequestMapping({"/api/{row}", "/orders/{row:[a-z0-9-]{1,40}}"})
        @Transactional
        ResponseEntity<String> any(@PathVariable String row) {
            effects.add(row);
            return ResponseEntity.status(row.equals("busy") ? 503 : 200).body(Keys.fresh());
        }

        @PostMapping("/api/annotated")
        @Idempotent(required = false)
        void annotated() {}
    }

    @RestController
    static final class Unproxyable {
        @PostMapping("/elsewhere")
        int elsewhere(HttpServletRequest request) throws IOException {
            return request.getInputStream().readAllBytes().length;
        }
    }
}
