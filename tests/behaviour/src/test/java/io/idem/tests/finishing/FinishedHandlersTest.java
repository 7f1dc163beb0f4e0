package io.idem.tests.finishing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecord.State;
import io.idem.Idempotent;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aop.framework.AopContext;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.EnableAspectJAutoProxy;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.stereotype.Controller;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** What Spring MVC and Spring Security make of a handler that the finisher calls without a request. */
class FinishedHandlersTest {

    private static final ShopRig rig = new ShopRig(
            Node.on(Setup.H2).with(Node.Extra.SECURITY), Handlers.class, Pages.class, Shipping.class, Security.class);

    private final String key = Keys.fresh();

    @AfterAll
    static void stop() {
        rig.close();
    }

    @Test
    void aLateRetryGetsTheEntitysStatusHeadersAndBody() {
        Reply late = finishAndRetry("entity").is("201 replay");

        assertThat(late.header("Location")).isEqualTo("/orders/7");
        assertThat(late.header("X-Charge")).isEqualTo(rig.keysSent(key).get(0));
        assertThat(late.header("Content-Type")).isEqualTo("application/json");
        assertThat(late.text()).isEqualTo("{\"sku\":\"tea\",\"count\":2}");
    }

    @Test
    void aLateRetryGetsTheAnnotationsStatusAndTheBody() {
        assertThat(finishAndRetry("annotated").is("202 replay").text()).isEqualTo("[{\"sku\":\"tea\",\"count\":2}]");
    }

    @ParameterizedTest
    @CsvSource({"void, 200", "no-content, 204", "empty-entity, 204"})
    void aLateRetryOfAHandlerWithoutABodyGetsItsStatus(String operation, int status) {
        assertThat(finishAndRetry(operation).is(status + " replay").text()).isEmpty();
    }

    @Test
    void aHandlerWithoutANameIsFinishedUnderItsRoute() {
        rig.scriptFirstRunToThrow(key, ShopRig.deadlock());
        Request request = request("unnamed/7?note=gift", "anna");
        request.send().is("500");

        rig.awaitFinished("POST /unnamed/{}", key);

        assertThat(request.send().is("200 replay").text()).isEqualTo("7 gift");
    }

    @Test
    void theFinisherHasTheCallersNameAndMethodSecurityIsNotAskedAgain() {
        Reply late = finishAndRetry("secured").is("200 replay");

        assertThat(late.text()).isEqualTo("anna has [] and the password null");
        request("secured", "guest").send().is("403");
    }

    @Test
    void aNestedServiceGetsTheClientsKeyAndCaller() {
        finishAndRetry("nested").is("200 replay");

        assertThat(rig.records().find("ship", key, "anna"))
                .map(IdempotencyRecord::state)
                .contains(State.DONE);
    }

    @Test
    void aServiceThatTakesTheRequestsKeyIsFinishedForTheLateRetry() {
        rig.scriptFirstRunToThrow(key, ShopRig.deadlock());
        Request request = request("unguarded", "anna");
        request.send().is("500");

        rig.awaitFinished("pay", key);

        assertThat(request.send().text()).isEqualTo(rig.keysSent(key).get(0));
        assertThat(rig.runs(key)).isEqualTo(2);
    }

    @Test
    void aLateRetryOfAFormsHandlerGetsItsRedirect() {
        assertThat(finishAndRetry("page").is("302 replay").header("Location")).endsWith("/orders/tea");
    }

    @Test
    void aHandlerCanCallItselfThroughTheExposedProxy() {
        assertThat(finishAndRetry("exposed").is("200 replay").text()).isEqualTo("in a transaction: false");
    }

    private Reply finishAndRetry(String operation) {
        rig.scriptFirstRunToThrow(key, ShopRig.deadlock());
        Request request = request(operation, "anna");
        request.send().is("500");
        rig.awaitFinished(operation, key);

        Reply late = request.send();
        assertThat(rig.runs(key)).isEqualTo(2);
        assertThat(rig.bookings(key)).isOne();
        return late;
    }

    private Request request(String path, String user) {
        return rig.node
                .post("/" + path)
                .key(key)
                .header("Authorization", "Basic " + HttpHeaders.encodeBasicAuth(user, "pass", UTF_8))
                .json("{\"key\":\"" + key + "\",\"line\":{\"sku\":\"tea\",\"count\":2}}");
    }

    record Line(String sku, int count) {}

    record NewOrder(String key, Line line) {}

    @Controller
    static class Pages {

        @Autowired
        private Scripts scripts;

        @PostMapping("/page")
        @Idempotent(name = "page", finishAfter = Shop.SOON)
        @Transactional
        String page(@RequestBody NewOrder order) throws Exception {
            scripts.run(order.key());
            return "redirect:/orders/" + order.line().sku();
        }
    }

    @RestController
    @Transactional
    @EnableAspectJAutoProxy(exposeProxy = true)
    static class Handlers {

        @Autowired
        private Scripts scripts;

        @Autowired
        private Shipping shipping;

        @PostMapping("/entity")
        @Idempotent(name = "entity", finishAfter = Shop.SOON)
        ResponseEntity<Line> entity(@RequestBody NewOrder order) throws Exception {
            return ResponseEntity.created(URI.create("/orders/7"))
                    .header("X-Charge", scripts.run(order.key()).toString())
                    .body(order.line());
        }

        @PostMapping("/annotated")
        @Idempotent(name = "annotated", finishAfter = Shop.SOON)
        @ResponseStatus(HttpStatus.ACCEPTED)
        List<Line> annotated(@RequestBody NewOrder order) throws Exception {
            scripts.run(order.key());
            return List.of(order.line());
        }

        @PostMapping("/void")
        @Idempotent(name = "void", finishAfter = Shop.SOON)
        void nothing(@RequestBody NewOrder order) throws Exception {
            scripts.run(order.key());
        }

        @PostMapping("/no-content")
        @Idempotent(name = "no-content", finishAfter = Shop.SOON)
        @ResponseStatus(HttpStatus.NO_CONTENT)
        void noContent(@RequestBody NewOrder order) throws Exception {
            scripts.run(order.key());
        }

        @PostMapping("/empty-entity")
        @Idempotent(name = "empty-entity", finishAfter = Shop.SOON)
        ResponseEntity<Void> emptyEntity(@RequestBody NewOrder order) throws Exception {
            scripts.run(order.key());
            return ResponseEntity.noContent().build();
        }

        @PostMapping("/unnamed/{number}")
        @Idempotent(finishAfter = Shop.SOON)
        String unnamed(@PathVariable long number, @RequestParam Optional<String> note, @RequestBody NewOrder order)
                throws Exception {
            scripts.run(order.key());
            return number + " " + note.orElseThrow();
        }

        @PostMapping("/secured")
        @Idempotent(name = "secured", finishAfter = Shop.SOON)
        @PreAuthorize("hasAuthority('anna')")
        String secured(@RequestBody NewOrder order) throws Exception {
            scripts.run(order.key());
            Authentication user = SecurityContextHolder.getContext().getAuthentication();
            return user.getName() + " has " + user.getAuthorities() + " and the password " + user.getCredentials();
        }

        @PostMapping("/nested")
        @Idempotent(name = "nested", finishAfter = Shop.SOON)
        String nested(@RequestBody NewOrder order) throws Exception {
            scripts.run(order.key());
            return shipping.ship(order.line());
        }

        @PostMapping("/exposed")
        @Idempotent(name = "exposed", finishAfter = Shop.SOON)
        String exposed(@RequestBody NewOrder order) throws Exception {
            scripts.run(order.key());
            return ((Handlers) AopContext.currentProxy()).outsideTheTransaction();
        }

        @Transactional(propagation = Propagation.NOT_SUPPORTED)
        String outsideTheTransaction() {
            return "in a transaction: " + TransactionSynchronizationManager.isActualTransactionActive();
        }

        @PostMapping("/unguarded")
        @Transactional(propagation = Propagation.NEVER)
        String unguarded(@RequestBody NewOrder order) throws Exception {
            return shipping.pay(order);
        }
    }

    @Transactional
    static class Shipping {

        @Autowired
        private Scripts scripts;

        @Idempotent(name = "ship")
        String ship(Line line) {
            return line.sku();
        }

        @Idempotent(name = "pay", finishAfter = Shop.SOON)
        String pay(NewOrder order) throws Exception {
            return scripts.run(order.key()).toString();
        }
    }

    @EnableMethodSecurity
    static class Security {

        @Bean
        SecurityFilterChain chain(HttpSecurity http) throws Exception {
            return http.csrf(csrf -> csrf.disable())
                    .httpBasic(Customizer.withDefaults())
                    .build();
        }

        /** Each user has the authority of the same name. */
        @Bean
        UserDetailsService users() {
            return name -> User.withUsername(name)
                    .password("{noop}pass")
                    .authorities(name)
                    .build();
        }
    }
}
