package io.idem.tests.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.Idempotent;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Setup;
import jakarta.servlet.Filter;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.mock.web.DelegatingServletInputStream;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** The ways in which an application's wrapper gets at the body that it decompresses. */
class DecompressingFilterTest {

    private static final Node node = Node.on(Setup.MEMORY).start(Shop.class);

    @AfterAll
    static void stop() {
        node.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"inherited", "captured-request", "captured-stream"})
    void theHandlerGetsTheBodyAndAnotherBodyIsAnotherRequest(String way) throws IOException {
        String key = Keys.fresh();

        Reply first = send(way, key, "one").is("200");

        assertThat(first.text()).startsWith("one");
        send(way, key, "one").replays(first);
        send(way, key, "two").is("422 key-reused");
    }

    private static Reply send(String way, String key, String text) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(text.getBytes(UTF_8));
        }
        return node.post("/order")
                .key(key)
                .header("Way", way)
                .chunked("text/plain", packed.toByteArray())
                .send();
    }

    @RestController
    static class Shop {

        @PostMapping("/order")
        @Idempotent
        String order(@RequestBody String body) {
            return body + Keys.fresh();
        }

        @Bean
        Filter decompressing() {
            return (any, response, chain) -> {
                HttpServletRequest request = (HttpServletRequest) any;
                chain.doFilter(wrapperOf(request), response);
            };
        }

        private static HttpServletRequest wrapperOf(HttpServletRequest request) throws IOException {
            if (request.getHeader("Way").equals("captured-stream")) {
                InputStream stream = request.getInputStream();
                return new HttpServletRequestWrapper(request) {
                    @Override
                    public ServletInputStream getInputStream() throws IOException {
                        return new DelegatingServletInputStream(new GZIPInputStream(stream));
                    }
                };
            }
            boolean inherited = request.getHeader("Way").equals("inherited");
            return new HttpServletRequestWrapper(request) {
                @Override
                public ServletInputStream getInputStream() throws IOException {
                    return new DelegatingServletInputStream(
                            new GZIPInputStream(inherited ? super.getInputStream() : request.getInputStream()));
                }
            };
        }
    }
}
