package io.idem.benchmark.app;

import com.fasterxml.jackson.databind.ObjectMapper;
import org.springframework.data.redis.core.ReactiveStringRedisTemplate;
import org.springframework.http.ResponseEntity;
import org.springframework.r2dbc.core.DatabaseClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** The guards of {@link GuardedByHand}, on WebFlux and R2DBC. */
@RestController
public class ReactiveByHand {

    private final ReactiveOrders orders;
    private final DatabaseClient database;
    private final TransactionalOperator transaction;
    private final ReactiveStringRedisTemplate redis;
    private final ObjectMapper json;

    ReactiveByHand(
            ReactiveOrders orders,
            DatabaseClient database,
            TransactionalOperator transaction,
            ReactiveStringRedisTemplate redis,
            ObjectMapper json) {
        this.orders = orders;
        this.database = database;
        this.transaction = transaction;
        this.redis = redis;
        this.json = json;
    }

    @PostMapping("/redis")
    Mono<ResponseEntity<?>> inRedis(@RequestHeader(Orders.KEY) String key, @RequestBody NewOrder order) {
        String name = "guard:" + key;
        return redis.opsForValue()
                .setIfAbsent(name, GuardedByHand.RUNNING, GuardedByHand.LEASE)
                .flatMap(won -> !won
                        ? redis.opsForValue().get(name).map(GuardedByHand::answer)
                        : transaction
                                .transactional(orders.insert(key, order))
                                .delayUntil(placed -> jsonOf(placed)
                                        .flatMap(text -> redis.opsForValue().set(name, text, GuardedByHand.RETENTION)))
                                .map(Order::created));
    }

    @PostMapping("/table")
    @Transactional
    Mono<ResponseEntity<?>> inTable(@RequestHeader(Orders.KEY) String key, @RequestBody NewOrder order) {
        return database.sql("INSERT INTO hand_written_guard (request_key) VALUES ($1) ON CONFLICT DO NOTHING")
                .bind(0, key)
                .fetch()
                .rowsUpdated()
                .flatMap(rows -> rows == 0
                        ? database.sql("SELECT response FROM hand_written_guard WHERE request_key = $1")
                                .bind(0, key)
                                .mapValue(String.class)
                                .one()
                                .map(GuardedByHand::answer)
                        : orders.insert(key, order)
                                .delayUntil(placed -> jsonOf(placed)
                                        .flatMap(text -> database.sql(
                                                        "UPDATE hand_written_guard SET response = $1 WHERE request_key = $2")
                                                .bind(0, text)
                                                .bind(1, key)
                                                .then()))
                                .map(Order::created));
    }

    private Mono<String> jsonOf(Order order) {
        return Mono.fromCallable(() -> json.writeValueAsString(order));
    }
}
