package io.idem.tests.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.IdempotencySetupException;
import io.idem.Idempotent;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Setup;
import jakarta.servlet.Filter;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.mock.web.DelegatingServletInputStream;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** An application's wrapper that copies the body on first use, from its own reference to the request. */
class WrapperWithOwnReferenceTest {

    private static final Node node = Node.on(Setup.MEMORY).start(Shop.class);

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void overAnotherWrapperItStaysOutermostAndItsReferenceIsUntouched() {
        String key = Keys.fresh();

        Reply first = send("wrapper", key, "1").is("200");

        assertThat(first.text()).startsWith("untouched 1 ");
        send("wrapper", key, "1").replays(first);
        send("wrapper", key, "2").is("422 key-reused");
    }

    @Test
    void overTheContainersRequestItIsRefusedWithAdvice() {
        Reply reply = send("container", Keys.fresh(), "1").is("500");

        assertThat(reply.text()).contains(CopyingWrapper.class.getName(), "getRequest()");
    }

    private static Reply send(String beneath, String key, String json) {
        return node.post("/order")
                .key(key)
                .header("Beneath", beneath)
                .json(json)
                .send();
    }

    @RestController
    static class Shop {

        @PostMapping("/order")
        @Idempotent
        String order(@RequestBody String body, HttpServletRequest request) {
            boolean untouched = ((CopyingWrapper) request).original.getClass() == HttpServletRequestWrapper.class;
            return (untouched ? "untouched " : "replaced ") + body + " " + Keys.fresh();
        }

        @Bean
        Filter copying() {
            return (any, response, chain) -> {
                HttpServletRequest request = (HttpServletRequest) any;
                boolean overWrapper = request.getHeader("Beneath").equals("wrapper");
                try {
                    chain.doFilter(
                            new CopyingWrapper(overWrapper ? new HttpServletRequestWrapper(request) : request),
                            response);
                } catch (IdempotencySetupException e) {
                    ((HttpServletResponse) response).setStatus(500);
                    response.getWriter().write(e.getMessage());
                }
            };
        }
    }

    static class CopyingWrapper extends HttpServletRequestWrapper {

        final HttpServletRequest original;
        private byte[] body;

        CopyingWrapper(HttpServletRequest original) {
            super(original);
            this.original = original;
        }

        @Override
        public ServletInputStream getInputStream() throws IOException {
            if (body == null) {
                body = original.getInputStream().readAllBytes();
            }
            return new DelegatingServletInputStream(new ByteArrayInputStream(body));
        }
    }
}
