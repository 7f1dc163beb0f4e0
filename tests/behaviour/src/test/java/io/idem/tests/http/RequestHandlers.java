package io.idem.tests.http;

import io.idem.Idempotent;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Pause;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Positive;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.security.Principal;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import org.springframework.mock.web.DelegatingServletInputStream;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.ui.Model;
import org.springframework.util.DigestUtils;
import org.springframework.validation.BindingResult;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.multipart.MultipartFile;
import org.springframework.web.util.ContentCachingRequestWrapper;

/** Every answer has a random part, so a second run cannot pass for a replay. */
@RestController
@Transactional
class RequestHandlers {

    record Order(String item, @Positive BigDecimal amount) {}

    record Callback(String payment, int amount, int time, String signature) {}

    private final Effects effects;

    RequestHandlers(Effects effects) {
        this.effects = effects;
    }

    @PostMapping("/orders")
    @Idempotent
    Map<String, String> order(@Valid @RequestBody Order order) {
        effects.add(order.item());
        Pause.point(order.item());
        return Map.of("id", Keys.fresh());
    }

    @PostMapping("/optional")
    @Idempotent(required = false)
    Map<String, String> optional(@RequestBody Order order) {
        return order(order);
    }

    @PostMapping("/by-item")
    @Idempotent(key = "#order.item")
    Map<String, String> byItem(@RequestBody Order order) {
        return order(order);
    }

    @PostMapping("/by-prefixed-item")
    @Idempotent(key = "'item:' + #order.item")
    Map<String, String> byPrefixedItem(@RequestBody Order order) {
        return order(order);
    }

    @RequestMapping("/accounts/{account}/debit")
    @Idempotent
    String debit(@PathVariable String account) {
        return account + " " + Keys.fresh();
    }

    @PostMapping("/raw")
    @Idempotent
    Map<String, String> raw(HttpServletRequest request) throws IOException {
        return Map.of("md5", DigestUtils.md5DigestAsHex(request.getInputStream()), "id", Keys.fresh());
    }

    @PostMapping("/wrapper")
    @Idempotent
    String wrapper(@RequestBody String body, HttpServletRequest request) {
        return request.getClass().getName() + " " + body;
    }

    @PostMapping("/unguarded-wrapper")
    String unguardedWrapper(@RequestBody String body, HttpServletRequest request, HttpServletResponse response) {
        return response.getClass().getName().startsWith("io.idem") ? "wrapped by idem" : wrapper(body, request);
    }

    @PostMapping("/text")
    @Idempotent
    String text(HttpServletRequest request) throws IOException {
        return HexFormat.of().formatHex(request.getReader().readLine().getBytes(StandardCharsets.UTF_8));
    }

    @PostMapping("/form")
    @Idempotent
    String form(@RequestParam String item, @RequestParam String note, @RequestParam String from) {
        effects.add(item);
        return note + " " + from + " " + Keys.fresh();
    }

    @PostMapping("/form-by-hand")
    @Idempotent
    String formByHand(HttpServletRequest request) {
        return form(request.getParameter("item"), request.getParameterValues("note")[0], request.getParameter("from"));
    }

    @PostMapping("/upload")
    @Idempotent
    String upload(MultipartFile file) throws IOException {
        return file.getOriginalFilename() + " " + new String(file.getBytes(), StandardCharsets.UTF_8) + " "
                + Keys.fresh();
    }

    @PostMapping("/infrastructure")
    @Idempotent
    String infrastructure(
            @Valid Order order, BindingResult errors, Model model, Principal principal, HttpServletRequest request) {
        return errors.hasErrors() ? "shown again" : Keys.fresh();
    }

    @PostMapping("/callback")
    @Idempotent(key = "#callback.payment", fingerprint = "#callback.amount", unless = "#result == 'fail'")
    String callback(Callback callback) {
        if (callback.signature().equals("throw")) {
            throw new IllegalArgumentException("Bad signature");
        }
        if (!callback.signature().startsWith("good")) {
            return "fail";
        }
        effects.add(callback.payment());
        Pause.point(callback.payment());
        return "success";
    }

    /** The ways in which request logging reads a body. It has no order, like most filters of applications. */
    static class Filters implements Filter {
        @Override
        public void doFilter(ServletRequest any, ServletResponse response, FilterChain chain)
                throws IOException, ServletException {
            HttpServletRequest request = (HttpServletRequest) any;
            chain.doFilter(
                    switch (Objects.toString(request.getHeader("X-Filter"), "")) {
                        case "caching" -> new ContentCachingRequestWrapper(request, 1024);
                        case "replaying" ->
                            serving(request, request.getInputStream().readAllBytes());
                        case "cleaning" ->
                            new HttpServletRequestWrapper(request) {
                                @Override
                                public String[] getParameterValues(String name) {
                                    return new String[] {
                                        super.getParameter(name).replace("<", "&lt;")
                                    };
                                }
                            };
                        case "swallowing" -> {
                            request.getInputStream().readAllBytes();
                            yield request;
                        }
                        default -> request;
                    },
                    response);
        }

        private static HttpServletRequest serving(HttpServletRequest request, byte[] body) {
            return new HttpServletRequestWrapper(request) {
                @Override
                public ServletInputStream getInputStream() {
                    return new DelegatingServletInputStream(new ByteArrayInputStream(body));
                }
            };
        }
    }
}
