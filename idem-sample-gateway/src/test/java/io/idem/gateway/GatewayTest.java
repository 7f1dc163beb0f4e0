package io.idem.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.IdempotencyRecords;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Threads;
import io.idem.testservers.Gateway;
import io.idem.testservers.Gateway.Act;
import io.idem.testservers.Ports;
import io.idem.testservers.RedisServer;
import io.idem.testservers.TcpProxy;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class GatewayTest {

    private static final String ROUTES = "--spring.cloud.gateway.server.webflux.";

    private final Gateway backEnd = new Gateway();
    private final TcpProxy network =
            TcpProxy.to("127.0.0.1", URI.create(backEnd.url("")).getPort());
    private final List<ConfigurableApplicationContext> closedLast = new ArrayList<>();
    private final String prefix = Keys.fresh();
    private final ConfigurableApplicationContext one = start();

    /** It has other rules, and a retry filter, for which the gateway caches each body. */
    private final ConfigurableApplicationContext other = start(
            ROUTES + "routes[0].id=cached",
            ROUTES + "routes[0].uri=http://127.0.0.1:" + network.port(),
            ROUTES + "routes[0].predicates[0]=Path=/api/**",
            ROUTES + "routes[0].filters[0].name=Retry",
            ROUTES + "routes[0].filters[0].args.methods=GET",
            ROUTES + "routes[0].filters[1].name=RequestSize",
            ROUTES + "routes[0].filters[1].args.maxSize=1KB",
            "--idem.http.rules[0].paths=/api/exact",
            "--idem.http.rules[0].required=true",
            "--idem.http.rules[1].paths=/api/*");

    private ConfigurableApplicationContext start(String... more) {
        List<String> arguments = new ArrayList<>(List.of(
                "--server.port=0",
                "--server.shutdown=immediate",
                "--back-end=http://127.0.0.1:" + network.port(),
                "--idem.redis.key-prefix=" + prefix,
                "--idem.redis.timeout=5s",
                ROUTES + "httpclient.response-timeout=2s",
                ROUTES + "httpclient.pool.type=disabled"));
        RedisServer.shared().properties().forEach((name, value) -> arguments.add("--" + name + "=" + value));
        arguments.addAll(List.of(more));
        return SpringApplication.run(GatewayApplication.class, arguments.toArray(String[]::new));
    }

    @AfterAll
    void stop() {
        one.close();
        other.close();
        closedLast.forEach(ConfigurableApplicationContext::close);
        network.close();
        backEnd.close();
    }

    @Test
    void fiftyAtOnceThroughTwoGatewaysReachTheBackEndOnce() {
        String order = Keys.fresh();

        List<Reply> replies = Threads.together(
                50, i -> charge(i % 2 == 0 ? one : other, order).send());

        assertThat(replies)
                .map(Reply::summary)
                .containsOnlyOnce("200")
                .isSubsetOf("200", "200 replay", "409 in-flight");
        assertThat(charge(other, order).send().is("200 replay").text()).isEqualTo("1");
        charge(one, order).json("{\"cents\": 2}").send().is("422 key-reused");
        Request.post(portOf(one), "/api/" + order).send().is("400 key-missing");
        assertThat(backEnd.charges(order)).isOne();
    }

    @ParameterizedTest
    @CsvSource({"STALL, 504", "DROP, 500", "FAIL_500, 500", "FAIL_502, 502"})
    void aBackEndThatTimesOutOrFailsLeavesTheCallInDoubt(Act act, String first) {
        for (ConfigurableApplicationContext gateway : List.of(one, other)) {
            String order = Keys.fresh();
            backEnd.plan(order, act);

            charge(gateway, order).send().is(first);
            charge(gateway, order).send().is("409 outcome-unknown");

            assertThat(backEnd.charges(order)).isOne();
            assertThat(gateway.getBean(IdempotencyRecords.class)
                            .find("POST /**", order, null)
                            .orElseThrow()
                            .effects())
                    .containsExactly("POST 127.0.0.1:" + network.port() + "/api/" + order);
        }
    }

    @Test
    void withoutABackEndItStartsAStandIn() {
        Map<String, Object> settings = new HashMap<>(RedisServer.shared().properties());
        settings.putAll(Map.of("server.port", 0, "stand-in-port", Ports.free()));
        var alone = new SpringApplicationBuilder(GatewayApplication.class)
                .properties(settings)
                .run();
        // Closing it now would end the event loops that all three share.
        closedLast.add(alone);
        Request order = charge(alone, Keys.fresh());

        assertThat(order.send().is("201").member("order")).isEqualTo("1");
        assertThat(order.send().is("201 replay").member("order")).isEqualTo("1");
    }

    @Test
    void aBackEndThatCannotBeReachedLeavesTheKeyFree() {
        String order = Keys.fresh();
        network.refuse();
        try {
            charge(one, order).send().is("500");
        } finally {
            network.accept();
        }

        charge(one, order).send().is("200");
        assertThat(backEnd.charges(order)).isOne();
    }

    @Test
    void aFiltersRefusalLeavesTheKeyFreeAndASlashHidesNoRequestFromItsRule() {
        String order = Keys.fresh();

        charge(other, order).json("\"" + "x".repeat(2000) + "\"").send().is("413");
        charge(other, order).send().is("200");

        Request.post(portOf(other), "/api/exact/").send().is("400 key-missing");
    }

    @Test
    void aClientThatLeavesDoesNotCancelTheForwardedRequest() throws IOException {
        String order = Keys.fresh();
        network.delayReplies(Duration.ofMillis(500));
        try (Socket client = new Socket(InetAddress.getLoopbackAddress(), portOf(one))) {
            client.getOutputStream()
                    .write(
                            "POST /api/%1$s HTTP/1.1\r\nHost: 127.0.0.1\r\nIdempotency-Key: %1$s\r\nContent-Length: 0\r\n\r\n"
                                    .formatted(order)
                                    .getBytes(UTF_8));
            await().pollInterval(Duration.ofMillis(5)).until(() -> backEnd.charges(order) == 1);
        }

        await().untilAsserted(() ->
                Request.post(portOf(other), "/api/" + order).key(order).send().is("200 replay"));
        network.delayReplies(Duration.ZERO);
        assertThat(backEnd.charges(order)).isOne();
    }

    @ParameterizedTest
    @CsvSource({
        "Cookie, theme=dark; PHPSESSID=",
        "Cookie, .AspNetCore.Cookies=",
        "X-API_KEY, key-",
        "X-Client-Secret, s",
        "X-User-Id, u",
        "Authorization, Bearer "
    })
    void theBackEndsOwnCredentialsKeepAnAnswerFromOthers(String header, String start) {
        Request request = charge(one, Keys.fresh());

        Reply first = request.header(header, start + "1").send().is("200");

        request.header(header, start + "2").send().is("409 caller-changed");
        request.send().is("409 caller-changed");
        request.header(header, start + "1").header("X-Trace", "another").send().replays(first);
    }

    private static Request charge(ConfigurableApplicationContext gateway, String order) {
        return Request.post(portOf(gateway), "/api/" + order).key(order).json("{\"cents\": 1}");
    }

    private static int portOf(ConfigurableApplicationContext gateway) {
        return gateway.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }
}
