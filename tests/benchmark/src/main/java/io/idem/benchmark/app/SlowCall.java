package io.idem.benchmark.app;

import com.zaxxer.hikari.HikariDataSource;
import io.idem.Idempotent;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;

/** A guarded call that lasts until it is let go, and another endpoint that needs the same pool. */
@RestController
public class SlowCall {

    private final Semaphore begun = new Semaphore(0);
    private final Semaphore mayEnd = new Semaphore(0);
    private final LongAdder foundNoConnection = new LongAdder();
    private final Orders orders;
    private final HikariDataSource pool;

    SlowCall(Orders orders, HikariDataSource pool) {
        this.orders = orders;
        this.pool = pool;
    }

    @PostMapping("/slow")
    @Idempotent
    @Transactional
    ResponseEntity<Order> slow(@RequestHeader(Orders.KEY) String key, @RequestBody NewOrder order) {
        begun.release();
        mayEnd.acquireUninterruptibly();
        return orders.insert(key, order).created();
    }

    @PostMapping("/other")
    ResponseEntity<Order> other(@RequestHeader(Orders.KEY) String key, @RequestBody NewOrder order) {
        if (pool.getHikariPoolMXBean().getIdleConnections() == 0) {
            foundNoConnection.increment();
        }
        return orders.insert(key, order).created();
    }

    public void awaitBegun() throws InterruptedException {
        if (!begun.tryAcquire(1, TimeUnit.MINUTES)) {
            throw new IllegalStateException("The slow call has not begun");
        }
    }

    public void letGo() {
        mayEnd.release();
    }

    /** How many requests to the other endpoint have found the pool empty. */
    public long waits() {
        return foundNoConnection.sum();
    }
}
