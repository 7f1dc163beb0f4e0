package io.idem.tests.console;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.jayway.jsonpath.JsonPath;
import io.idem.IdempotencyRecords;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.idem.testservers.RunningApplication;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import reactor.core.publisher.Mono;

/** An application with {@link Payments} and the console, and the requests of its operator. */
final class Site extends RunningApplication {

    static final String ENDPOINT = "/actuator/idempotency";
    static final String CARD = "tok_4111";

    private Site(ConfigurableApplicationContext context) {
        super(context);
    }

    /** Users must sign in, and the endpoint may change records. */
    static Site withSignIn(Stack stack, Setup setup, String... settings) {
        return start(stack, setup, stack == Stack.MVC ? SignIn.UnderMvc.class : SignIn.UnderWebFlux.class, settings);
    }

    static Site start(Stack stack, Setup setup, Class<?> security, String... settings) {
        boolean isMvc = stack == Stack.MVC;
        Map<String, String> stores = setup.fresh();
        SpringApplicationBuilder builder = builder(
                        Application.class,
                        security,
                        Payments.Ledger.class,
                        isMvc ? Payments.Blocking.class : Payments.Reactive.class)
                .web(isMvc ? WebApplicationType.SERVLET : WebApplicationType.REACTIVE)
                .properties(
                        "management.endpoints.web.exposure.include=idempotency",
                        "management.endpoint.idempotency.access=unrestricted",
                        "idem.redis.enabled=false",
                        "idem.jdbc.initialize-schema=always",
                        "idem.r2dbc.initialize-schema=always",
                        "idem.r2dbc.enabled=" + (!isMvc && setup.hasTable()),
                        "spring.data.redis.repositories.enabled=false")
                .properties(Map.<String, Object>copyOf(stores));
        if (isMvc) {
            builder.properties(
                    "spring.autoconfigure.exclude=org.springframework.boot.autoconfigure.r2dbc.R2dbcAutoConfiguration,"
                            + "org.springframework.boot.r2dbc.autoconfigure.R2dbcAutoConfiguration");
        } else {
            builder.properties(
                    "idem.jdbc.enabled=false",
                    // Boot 4 would set up a management server twice, since these tests have both Tomcat and Netty.
                    "spring.autoconfigure.exclude=org.springframework.boot.reactor.netty.autoconfigure.actuate.web.server"
                            + ".NettyReactiveManagementContextAutoConfiguration",
                    "spring.r2dbc.url="
                            + stores.get("spring.datasource.url").replaceFirst("^jdbc:([^?]*).*", "r2dbc:$1"),
                    "spring.r2dbc.username=" + stores.get("spring.datasource.username"),
                    "spring.r2dbc.password=" + stores.get("spring.datasource.password"));
        }
        return new Site(builder.properties(settings).run());
    }

    Payments.Ledger ledger() {
        return bean(Payments.Ledger.class);
    }

    String pay(String order) {
        Object answer = bean(Payments.class).pay(order, CARD);
        return (String) (answer instanceof Mono<?> later ? later.block() : answer);
    }

    /** Lets a try fail, and returns the id of the open call. The next try meets no trouble. */
    String fail(String order, Payments.Trouble trouble) {
        ledger().troubles.put(order, trouble);
        assertThatThrownBy(() -> pay(order)).isInstanceOf(RuntimeException.class);
        ledger().troubles.remove(order);
        return bean(IdempotencyRecords.class)
                .find("pay-order", order, null)
                .orElseThrow()
                .id();
    }

    List<String> providerKeys(String order) {
        return ledger().providerKeys.get(order);
    }

    /** A request under the endpoint's path, from a program that has signed in. */
    Request as(String user, String path) {
        byte[] account = (user + ":" + SignIn.PASSWORD).getBytes(StandardCharsets.UTF_8);
        return Request.post(port(), ENDPOINT + path)
                .header("Authorization", "Basic " + Base64.getEncoder().encodeToString(account));
    }

    Reply get(String path) {
        return as("ann", path).method("GET").send();
    }

    Reply search(String text) {
        return get("?withSteps=false&search=" + URLEncoder.encode(text, StandardCharsets.UTF_8))
                .is("200");
    }

    /** Sends a change of the record as it is now. The members are names and their values in turn. */
    Reply change(String id, String action, String... members) {
        return changeAt(get("/" + id).member("version"), id, action, members);
    }

    Reply changeAt(String version, String id, String action, String... members) {
        Map<String, String> body = new HashMap<>(Map.of("action", action, "version", version));
        for (int i = 0; i < members.length; i += 2) {
            body.put(members[i], members[i + 1]);
        }
        return as("ann", "/" + id).json(JsonPath.parse(body).jsonString()).send();
    }

    @EnableAutoConfiguration
    static class Application {}
}
