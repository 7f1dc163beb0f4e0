package io.idem.benchmark.app;

import io.idem.Idempotent;
import java.util.List;
import org.springframework.boot.web.embedded.netty.NettyReactiveWebServerFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** The same work on WebFlux and R2DBC, bare and guarded by idem. */
@RestController
public class ReactiveOrders {

    private final DatabaseClient database;

    ReactiveOrders(DatabaseClient database) {
        this.database = database;
    }

    /** Spring Boot would prefer the other applications' Tomcat. */
    @Bean
    static NettyReactiveWebServerFactory netty() {
        return new NettyReactiveWebServerFactory();
    }

    @PostMapping("/bare")
    @Transactional
    Mono<ResponseEntity<Order>> bare(@RequestHeader(Orders.KEY) String key, @RequestBody NewOrder order) {
        return insert(key, order).map(Order::created);
    }

    @PostMapping("/idem")
    @Idempotent
    @Transactional
    Mono<ResponseEntity<Order>> place(@RequestHeader(Orders.KEY) String key, @RequestBody NewOrder order) {
        return insert(key, order).map(Order::created);
    }

    Mono<Order> insert(String key, NewOrder order) {
        return database.sql(
                        "INSERT INTO orders (request_key, customer, address, total_cents) VALUES ($1, $2, $3, $4) RETURNING id")
                .bindValues(List.of(key, order.customer(), order.address(), order.totalCents()))
                .mapValue(Long.class)
                .one()
                .map(id -> Order.of(id, order));
    }
}
