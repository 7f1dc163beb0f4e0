package io.idem.sample.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.sample.ShopApplication;
import io.idem.sample.order.OrderState;
import io.idem.sample.order.Orders;
import io.idem.sample.provider.Provider;
import io.idem.sample.provider.Signer;
import io.idem.sample.stock.Products;
import io.idem.testservers.Database;
import io.idem.testservers.RunningApplication;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.nio.charset.StandardCharsets;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.web.util.WebUtils;

/** A running shop, on a free port. */
public final class Shop extends RunningApplication {

    private static final Instant START = Instant.parse("2026-06-01T12:00:00Z");
    private static final AtomicInteger SERIAL = new AtomicInteger(1);
    private static final Database SHARED_DATABASE = Database.h2();
    private static Shop shared;
    private static Shop secondNode;

    private Shop(ConfigurableApplicationContext context) {
        super(context);
    }

    /** The shop on H2 that tests share. Each test takes its own buyers and products. */
    public static synchronized Shop shared() {
        if (shared == null) {
            shared = start(SHARED_DATABASE, Map.of());
        }
        return shared;
    }

    /** Another node on the shared shop's database. The tokens that it issues expire after a second. */
    public static synchronized Shop secondNode() {
        if (secondNode == null) {
            secondNode = start(SHARED_DATABASE, Map.of("idem.token.ttl", "1s"));
        }
        return secondNode;
    }

    public static Shop start(Database database, Map<String, String> settings, Class<?>... moreBeans) {
        Map<String, String> all = new HashMap<>(database.properties());
        all.put("server.port", "0");
        all.put("shop.reconciliation.cron", "-");
        all.put("shop.provider.delay", "100ms");
        all.put("shop.payment.finish-after", "1h");
        all.putAll(settings);
        // A clock that stands still keeps an order recent, however slow the machine is.
        Clock still = Clock.fixed(START, ZoneOffset.UTC);
        return new Shop(new SpringApplicationBuilder(ShopApplication.class)
                .sources(moreBeans)
                .initializers((GenericApplicationContext context) ->
                        context.registerBean("stillClock", Clock.class, () -> still, bean -> bean.setPrimary(true)))
                .initializers((GenericApplicationContext context) ->
                        context.registerBean(Filter.class, Shop::restorablePages))
                .run(all.entrySet().stream().map(setting -> "--" + setting).toArray(String[]::new)));
    }

    /** Spring Security's {@code no-store} keeps most pages out of the back/forward cache. This cookie lets them in. */
    private static Filter restorablePages() {
        return (request, response, chain) -> {
            if (WebUtils.getCookie((HttpServletRequest) request, "restorable") != null) {
                ((HttpServletResponse) response).setHeader("Cache-Control", "private, no-cache");
            }
            chain.doFilter(request, response);
        };
    }

    /** Has the provider fail meanwhile, wherever the order's payment would not pass the check. */
    public void withBrokenProvider(String order, String check, Runnable work) {
        sql("ALTER TABLE provider_payment ADD CONSTRAINT broken CHECK (order_number <> '%s' OR %s)"
                        .formatted(order, check))
                .update();
        try {
            work.run();
        } finally {
            sql("ALTER TABLE provider_payment DROP CONSTRAINT broken").update();
        }
    }

    /** A payment of 1000 cents that comes by another way than the shop's button, and whose callback is lost. */
    public String payElsewhere(String order) {
        return bean(Provider.class)
                .charge(UUID.randomUUID().toString(), order, 1000, true)
                .payment();
    }

    public String url(String path) {
        return "http://127.0.0.1:" + port() + path;
    }

    public JdbcClient.StatementSpec sql(String sql, Object... parameters) {
        return bean(JdbcClient.class).sql(sql).params(parameters);
    }

    /** Counts the rows of {@code "table WHERE ..."}. */
    public int count(String rows, Object... parameters) {
        return sql("SELECT COUNT(*) FROM " + rows, parameters)
                .query(Integer.class)
                .single();
    }

    /** Adds a product that costs 1000 cents, and returns its SKU. */
    public String newProduct(int stock) {
        String sku = "item-" + SERIAL.incrementAndGet();
        sql("INSERT INTO product (sku, name, cents, stock) VALUES (?, ?, 1000, ?)", sku, "Product " + sku, stock)
                .update();
        return sku;
    }

    public int stockOf(String sku) {
        return bean(Products.class).get(sku).stock();
    }

    public int ordersOf(String sku) {
        return count("shop_order WHERE sku = ?", sku);
    }

    public OrderState stateOf(String order) {
        return bean(Orders.class).find(order).orElseThrow().state();
    }

    /** How many POSTs to the route have been answered. */
    public long posts(String route) {
        return bean(MeterRegistry.class)
                .find("http.server.requests")
                .tags("method", "POST", "uri", route)
                .timers()
                .stream()
                .mapToLong(Timer::count)
                .sum();
    }

    /** Makes a finished call look as if its node had died after the effect, before the record was completed. */
    public void leaveInDoubt(String operation, String key) {
        assertThat(sql(
                                // A call with steps has a mark too, whose note starts with M and outlasts a crash.
                                "UPDATE idem_record SET state = 'running', result = CASE WHEN SUBSTRING(CAST(result AS VARBINARY), 1, 1) = X'4d'"
                                        + " THEN result END WHERE operation = ? AND idem_key = ?",
                                operation,
                                key)
                        .update())
                .isPositive();
    }

    /** Lets a day pass for an order's open payment, so that the finisher comes when a test wants it, and not before. */
    public void makeDue(String order) {
        assertThat(sql(
                                "UPDATE idem_record SET expires_at = expires_at - INTERVAL '1' DAY"
                                        + " WHERE operation = 'pay' AND idem_key = ? AND state = 'running'",
                                order)
                        .update())
                .isPositive();
    }

    /** The id of the order's only payment in the provider's books. */
    public String chargeOf(String order) {
        return sql("SELECT id FROM provider_payment WHERE order_number = ?", order)
                .query(String.class)
                .single();
    }

    public Client newBuyer() {
        return as("buyer" + SERIAL.incrementAndGet());
    }

    public Client as(String account) {
        return new Client(this, account);
    }

    /** Sends a callback about 1000 cents, signed as the provider would. */
    public Client.Answer callback(String payment, String order, String status) {
        String body = """
                {"payment":"%s","order":"%s","cents":1000,"status":"%s","sentAt":"%s"}""".formatted(payment, order, status, Instant.now());
        String signature = bean(Signer.class).sign(body.getBytes(StandardCharsets.UTF_8));
        return as("").post("/callbacks/payment", body, Signer.HEADER, signature);
    }
}
