package io.idem.benchmark;

import com.zaxxer.hikari.HikariDataSource;
import io.idem.benchmark.app.NewOrder;
import io.idem.benchmark.app.Orders;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.springframework.boot.Banner;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.r2dbc.R2dbcAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.expression.Expression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.ClassUtils;

/** A running application. */
public record App(ConfigurableApplicationContext context) {

    static final String BODY = NewOrder.json(NewOrder.USUAL_LINES);

    private static final Expression ACQUIRED =
            new SpelExpressionParser().parseExpression("metrics.get().acquiredSize()");
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    public static App start(Map<String, Object> properties, Class<?>... beans) {
        return start(App.class.getClassLoader(), properties, beans);
    }

    /** Starts the application with the build of idem that this loader has. */
    static App start(ClassLoader build, Map<String, Object> properties, Class<?>... beans) {
        ClassLoader usual = Thread.currentThread().getContextClassLoader();
        Thread.currentThread().setContextClassLoader(build);
        try {
            return startOnThisThread(
                    properties,
                    Stream.concat(Stream.of(Boot.class), Stream.of(beans))
                            .map(bean -> ClassUtils.resolveClassName(bean.getName(), build))
                            .toArray(Class<?>[]::new));
        } finally {
            Thread.currentThread().setContextClassLoader(usual);
        }
    }

    private static App startOnThisThread(Map<String, Object> properties, Class<?>... beans) {
        return new App(new SpringApplicationBuilder(beans)
                .bannerMode(Banner.Mode.OFF)
                .properties(
                        "spring.application.name=shop",
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "spring.data.redis.repositories.enabled=false",
                        "spring.data.r2dbc.repositories.enabled=false",
                        "idem.r2dbc.enabled=false",
                        "spring.autoconfigure.exclude=" + R2dbcAutoConfiguration.class.getName())
                .properties(properties)
                .run());
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    URI uri(String path) {
        return URI.create("http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path);
    }

    /** Sends one order, which must be answered with 201. */
    CompletableFuture<String> post(String path, String key) {
        HttpRequest request = HttpRequest.newBuilder(uri(path))
                .header("Content-Type", "application/json")
                .header(Orders.KEY, key)
                .POST(HttpRequest.BodyPublishers.ofString(BODY))
                .build();
        return CLIENT.sendAsync(request, HttpResponse.BodyHandlers.ofString()).thenApply(response -> {
            if (response.statusCode() != 201) {
                throw new IllegalStateException(response + " " + response.body());
            }
            return response.body();
        });
    }

    void execute(String sql) {
        bean(JdbcTemplate.class).execute(sql);
    }

    long number(String query) {
        return Objects.requireNonNull(bean(JdbcTemplate.class).queryForObject(query, Long.class));
    }

    /** The id of the last order, once the requests that wrk has left behind have ended. */
    long lastOrder() throws InterruptedException {
        do {
            Thread.sleep(20);
        } while (connectionsInUse() > 0);
        return number("SELECT coalesce(max(id), 0) FROM orders");
    }

    private int connectionsInUse() {
        // Each build of idem has the R2DBC pool's class in a loader of its own.
        return context.containsBean("connectionFactory")
                ? Objects.requireNonNull(ACQUIRED.getValue(context.getBean("connectionFactory"), Integer.class))
                : bean(HikariDataSource.class).getHikariPoolMXBean().getActiveConnections();
    }

    /** Fails unless the orders after that id are within these bounds, and each has a key of its own. */
    void checkOrders(long after, long least, long most) throws InterruptedException {
        String added = " FROM orders WHERE id > " + after + " AND id <= " + lastOrder();
        long twice = number("SELECT count(*) - count(DISTINCT request_key)" + added);
        long rows = number("SELECT count(*)" + added);
        if (twice > 0 || rows < least || rows > most) {
            throw new IllegalStateException("Expected %d to %d orders, and found %d, of which %d repeat a key"
                    .formatted(least, most, rows, twice));
        }
    }

    @EnableAutoConfiguration
    static class Boot {}
}
