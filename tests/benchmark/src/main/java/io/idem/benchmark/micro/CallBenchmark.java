package io.idem.benchmark.micro;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.idem.Idempotent;
import io.idem.benchmark.App;
import io.idem.benchmark.app.NewOrder;
import io.idem.benchmark.app.Order;
import io.idem.benchmark.app.Orders;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration;
import org.springframework.boot.autoconfigure.r2dbc.R2dbcAutoConfiguration;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.http.ResponseEntity;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.DispatcherServlet;

/** First calls on the memory store: through Spring MVC without a socket, and to a bean's method. */
@State(Scope.Thread)
public class CallBenchmark {

    private final byte[] body = NewOrder.json(NewOrder.USUAL_LINES).getBytes(StandardCharsets.UTF_8);
    private final App app = App.start(
            Map.of(
                    "spring.autoconfigure.exclude",
                    DataSourceAutoConfiguration.class.getName() + "," + R2dbcAutoConfiguration.class.getName(),
                    "spring.mvc.servlet.load-on-startup",
                    1,
                    "idem.memory.enabled",
                    true,
                    // So that the heap does not fill with records.
                    "idem.retention",
                    "100ms"),
            Shop.class);
    private final Shop shop = app.bean(Shop.class);
    private final FilterChain spring = app.bean(DispatcherServlet.class)::service;
    private final Filter filter =
            app.context().getBean("idemFilter", FilterRegistrationBean.class).getFilter();
    private final NewOrder order;
    private long calls;

    public CallBenchmark() {
        try {
            order = app.bean(ObjectMapper.class).readValue(body, NewOrder.class);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Benchmark
    public Object bareHandler() throws IOException, ServletException {
        return post("/bare", spring);
    }

    @Benchmark
    public Object guardedHandler() throws IOException, ServletException {
        return post("/guarded", (request, response) -> filter.doFilter(request, response, spring));
    }

    @Benchmark
    public Order guardedMethod() {
        return shop.place(nextKey(), order);
    }

    @TearDown
    public void stop() {
        app.context().close();
    }

    private Object post(String path, FilterChain chain) throws IOException, ServletException {
        MockHttpServletRequest request = new MockHttpServletRequest("POST", path);
        request.setServletPath(path); // As a container does.
        request.addHeader(Orders.KEY, nextKey());
        request.setContentType("application/json");
        request.setContent(body);
        MockHttpServletResponse response = new MockHttpServletResponse();
        chain.doFilter(request, response);
        if (response.getStatus() != 201) {
            throw new IllegalStateException(response.getStatus() + " " + response.getContentAsString());
        }
        return response;
    }

    private String nextKey() {
        return "0b7e4c1a-52d9-4f63-a8e0-" + ++calls;
    }

    @RestController
    static class Shop {

        @PostMapping("/bare")
        ResponseEntity<Order> bare(@RequestBody NewOrder order) {
            return Order.of(1, order).created();
        }

        @PostMapping("/guarded")
        @Idempotent
        ResponseEntity<Order> guarded(@RequestBody NewOrder order) {
            return Order.of(1, order).created();
        }

        @Idempotent(name = "place", key = "#key")
        Order place(String key, NewOrder order) {
            return Order.of(1, order);
        }
    }
}
