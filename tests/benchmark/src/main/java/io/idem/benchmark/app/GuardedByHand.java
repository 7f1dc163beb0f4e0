package io.idem.benchmark.app;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.redisson.Redisson;
import org.redisson.api.RBucket;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.data.redis.RedisProperties;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** The guards that people write themselves. None compares requests, tells callers apart or renews its claim. */
@RestController
public class GuardedByHand implements DisposableBean {

    static final String RUNNING = "running";
    static final Duration LEASE = Duration.ofSeconds(10);
    static final Duration RETENTION = Duration.ofDays(7);

    private final Orders orders;
    private final JdbcTemplate jdbc;
    private final OrderService service;
    private final String claim;
    private final StringRedisTemplate redis;
    private final RedissonClient redisson;
    private final ObjectMapper json;

    GuardedByHand(
            Orders orders,
            JdbcTemplate jdbc,
            OrderService service,
            @Value("${spring.sql.init.platform}") String database,
            StringRedisTemplate redis,
            RedisProperties server,
            ObjectMapper json) {
        this.orders = orders;
        this.jdbc = jdbc;
        this.service = service;
        this.claim = database.equals("mariadb")
                ? "INSERT IGNORE INTO hand_written_guard (request_key) VALUES (?)"
                : "INSERT INTO hand_written_guard (request_key) VALUES (?) ON CONFLICT DO NOTHING";
        this.redis = redis;
        this.json = json;
        Config config = new Config().setCodec(StringCodec.INSTANCE);
        // No pings: they would fill the log while Redis is frozen.
        config.useSingleServer()
                .setAddress("redis://" + server.getHost() + ":" + server.getPort())
                .setPingConnectionInterval(0);
        this.redisson = Redisson.create(config);
    }

    @PostMapping("/redis")
    ResponseEntity<?> inRedis(@RequestHeader(Orders.KEY) String key, @RequestBody NewOrder order)
            throws JsonProcessingException {
        String name = "guard:" + key;
        if (!Boolean.TRUE.equals(redis.opsForValue().setIfAbsent(name, RUNNING, LEASE))) {
            return answer(redis.opsForValue().get(name));
        }
        Order placed = service.place(key, order);
        redis.opsForValue().set(name, json.writeValueAsString(placed), RETENTION);
        return placed.created();
    }

    @PostMapping("/table")
    @Transactional
    ResponseEntity<?> inTable(@RequestHeader(Orders.KEY) String key, @RequestBody NewOrder order)
            throws JsonProcessingException {
        return claimed(key, () -> orders.insert(key, order));
    }

    /** The claim, the work and the completion each commit. */
    @PostMapping("/table-service")
    ResponseEntity<?> aroundService(@RequestHeader(Orders.KEY) String key, @RequestBody NewOrder order)
            throws JsonProcessingException {
        return claimed(key, () -> service.place(key, order));
    }

    private ResponseEntity<?> claimed(String key, Supplier<Order> work) throws JsonProcessingException {
        if (jdbc.update(claim, key) == 0) {
            return answer(jdbc.queryForObject(
                    "SELECT response FROM hand_written_guard WHERE request_key = ?", String.class, key));
        }
        Order placed = work.get();
        jdbc.update(
                "UPDATE hand_written_guard SET response = ? WHERE request_key = ?",
                json.writeValueAsString(placed),
                key);
        return placed.created();
    }

    /** Looks before it locks, so that a repeat is one round trip and does not meet another repeat's lock. */
    @PostMapping("/redisson")
    ResponseEntity<?> underLock(@RequestHeader(Orders.KEY) String key, @RequestBody NewOrder order)
            throws JsonProcessingException {
        RBucket<String> bucket = redisson.getBucket("result:" + key);
        String result = bucket.get();
        if (result != null) {
            return answer(result);
        }
        RLock lock = redisson.getLock("lock:" + key);
        if (!lock.tryLock()) {
            return answer(RUNNING);
        }
        try {
            result = bucket.get();
            if (result != null) {
                return answer(result);
            }
            Order placed = service.place(key, order);
            bucket.set(json.writeValueAsString(placed), RETENTION);
            return placed.created();
        } finally {
            lock.unlock();
        }
    }

    @Override
    public void destroy() {
        redisson.shutdown();
    }

    static ResponseEntity<byte[]> answer(@Nullable String result) {
        return result == null || result.equals(RUNNING)
                ? ResponseEntity.status(HttpStatus.CONFLICT).build()
                : ResponseEntity.status(HttpStatus.CREATED)
                        .contentType(MediaType.APPLICATION_JSON)
                        .body(result.getBytes(StandardCharsets.UTF_8));
    }
}
