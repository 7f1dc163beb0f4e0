package example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.idem.client.IdempotencyKeyInterceptor;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.servlet.View;
import org.springframework.web.servlet.view.AbstractView;

class ClientsTest {

    private static final Node node = Node.on(Setup.H2).start(Shop.class, ErrorPage.class);

    private final String key = Keys.fresh();
    private final Request order = node.post("/orders/" + key);

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void aBrowserGetsTheErrorPageAndEverybodyElseAProblemWithAType() {
        Reply page = order.header("Accept", "text/html,application/xhtml+xml,*/*;q=0.8")
                .send()
                .is("400");
        assertThat(page.text()).startsWith("Sorry: This request needs a key");

        for (String accept :
                List.of("*/*", "application/json, text/html", "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2")) {
            assertThat(order.header("Accept", accept)
                            .send()
                            .is("400 key-missing")
                            .member("type"))
                    .isEqualTo("urn:idem:problem:key-missing");
        }
    }

    @Test
    void aScriptOnAnotherOriginMayReadIdemsHeaders() {
        Request crossOrigin = order.key(key).header("Origin", "https://pages.example");
        try (Pause pause = Pause.at(key)) {
            var first = crossOrigin.sendAsync();
            pause.awaitReached();
            assertThat(crossOrigin.send().is("409 in-flight").header("Access-Control-Expose-Headers"))
                    .isEqualTo("Retry-After");
            pause.release();
            first.join();
        }

        assertThat(crossOrigin.send().is("200 replay").header("Access-Control-Expose-Headers"))
                .isEqualTo("Idempotent-Replayed");
        order.key(key).header("Origin", "https://stranger.example").send().is("403");
    }

    @Test
    void graphQlGetsARefusalsCode() {
        Function<String, Request> mutation =
                row -> node.post("/graphql").json("{\"query\":\"mutation { order(row: \\\"" + row + "\\\") }\"}");

        Reply first = mutation.apply(key).key(key).send();

        assertThat(mutation.apply(key).key(key).send().member("data.order")).isEqualTo(first.member("data.order"));
        assertThat(mutation.apply("other").key(key).send().member("errors[0].extensions.code"))
                .isEqualTo("key-reused");
        assertThat(mutation.apply("other").send().text())
                .contains("key-missing")
                .doesNotContain("INTERNAL_ERROR");
    }

    @Test
    void theInterceptorRetriesUnderOneKeyThroughATimeOutAndInFlight() {
        AtomicInteger signed = new AtomicInteger();
        List<String> seen = new CopyOnWriteArrayList<>();
        SimpleClientHttpRequestFactory impatient = new SimpleClientHttpRequestFactory();
        impatient.setReadTimeout(Duration.ofSeconds(1));
        try (Pause pause = Pause.at(key)) {
            RestTemplate template = new RestTemplate((uri, method) -> {
                seen.add(uri.getPath());
                if (seen.size() == 3) {
                    pause.release();
                }
                return impatient.createRequest(uri, method);
            });
            template.getInterceptors().add(new IdempotencyKeyInterceptor());
            template.getInterceptors().add((request, body, rest) -> {
                signed.incrementAndGet();
                return rest.execute(request, body);
            });

            assertThat(template.postForObject(url("/orders/" + key), "body", String.class))
                    .startsWith("receipt");
        }

        assertThat(seen).hasSizeGreaterThanOrEqualTo(3).hasSize(signed.get());
        assertThat(node.effects(key)).isOne();
    }

    @Test
    void theInterceptorKeepsAGivenKeyAndReturnsALastingRefusalAtOnce() {
        // docs:java-client
        RestClient shop = RestClient.builder()
                .requestInterceptor(new IdempotencyKeyInterceptor())
                .build();
        // docs:end
        shop.post()
                .uri(url("/orders/" + key))
                .header("Idempotency-Key", key)
                .retrieve()
                .toBodilessEntity();

        assertThatExceptionOfType(HttpClientErrorException.class)
                .isThrownBy(() -> shop.post()
                        .uri(url("/orders/other"))
                        .header("Idempotency-Key", key)
                        .retrieve()
                        .toBodilessEntity())
                .withMessageContaining("key-reused");
        shop.post().uri(url("/orders/" + key)).retrieve().toBodilessEntity();
        assertThat(node.effects(key)).isEqualTo(2);
    }

    static class ErrorPage {

        @Bean
        View error() {
            return new AbstractView() {
                @Override
                protected void renderMergedOutputModel(
                        Map<String, Object> model, HttpServletRequest request, HttpServletResponse response)
                        throws IOException {
                    response.getWriter()
                            .write("Sorry: " + ((Map<?, ?>) request.getAttribute("idemRefusal")).get("detail"));
                }
            };
        }
    }

    private static String url(String path) {
        return "http://127.0.0.1:" + node.port() + path;
    }
}
