package io.idem.tests.finishing;

import io.idem.Idempotency;
import io.idem.IdempotencyEvent.Undone;
import io.idem.Idempotent;
import io.idem.WhenInDoubt;
import io.idem.tests.support.Effects;
import java.util.concurrent.Semaphore;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.Environment;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** An order with two steps and a booking. It stops for good at the point that the order names, on a node that is to be killed. */
@RestController
class CrashingShop {

    /** The points, in the order in which a call passes them. The last six are passed only if the item is sold out. */
    enum Point {
        BEFORE_RESERVE,
        RESERVE_UNSENT,
        RESERVE_SENT,
        BETWEEN_STEPS,
        CHARGE_UNSENT,
        CHARGE_SENT,
        BEFORE_BOOKING,
        BOOKING_WRITTEN,
        BOOKING_COMMITTED,
        ROLLED_BACK,
        REFUND_UNSENT,
        REFUND_SENT,
        RELEASE_UNSENT,
        RELEASE_SENT,
        UNDONE
    }

    record Order(String key, Point crashAt, boolean soldOut) {}

    static final String PARKED = "Parked ";

    /** The event of an undo does not name the order. */
    private static final ThreadLocal<Order> current = new ThreadLocal<>();

    private final Idempotency idempotency;
    private final Effects rows;
    private final RestClient provider;
    private final boolean doomed;
    private final boolean reruns;

    CrashingShop(Idempotency idempotency, Effects rows, RestClient.Builder http, Environment settings) {
        this.idempotency = idempotency;
        this.rows = rows;
        this.provider =
                http.baseUrl(settings.getRequiredProperty("shop.provider")).build();
        this.doomed = settings.containsProperty("shop.doomed");
        this.reruns = settings.getRequiredProperty("idem.redis.enabled", Boolean.class);
    }

    @PostMapping("/handler")
    @Idempotent(name = "handler", finishAfter = Shop.SOON)
    @Transactional
    public String handler(@RequestBody Order order) throws SoldOut {
        return place(order);
    }

    @Idempotent(name = "service", key = "#order.key", finishAfter = Shop.SOON)
    @Transactional
    public String service(Order order) throws SoldOut {
        return place(order);
    }

    @PostMapping("/rerun-handler")
    @Idempotent(name = "rerun-handler", finishAfter = Shop.SOON, whenInDoubt = WhenInDoubt.RERUN)
    @Transactional
    public String rerunHandler(@RequestBody Order order) throws SoldOut {
        return place(order);
    }

    @Idempotent(name = "rerun-service", key = "#order.key", finishAfter = Shop.SOON, whenInDoubt = WhenInDoubt.RERUN)
    @Transactional
    public String rerunService(Order order) throws SoldOut {
        return place(order);
    }

    private String place(Order order) throws SoldOut {
        current.set(order);
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCompletion(int status) {
                pass(order, status == STATUS_COMMITTED ? Point.BOOKING_COMMITTED : Point.ROLLED_BACK);
            }
        });
        pass(order, Point.BEFORE_RESERVE);
        step(order, "RESERVE", "RELEASE");
        pass(order, Point.BETWEEN_STEPS);
        step(order, "CHARGE", "REFUND");
        pass(order, Point.BEFORE_BOOKING);
        // Redis cannot know whether the booking has committed, so RERUN is only for a booking that may be repeated.
        if (!reruns || rows.count(order.key()) == 0) {
            rows.add(order.key());
        }
        pass(order, Point.BOOKING_WRITTEN);
        if (order.soldOut()) {
            throw new SoldOut();
        }
        return "booked";
    }

    private void step(Order order, String request, String undo) {
        idempotency
                .step(request)
                .whenInDoubt(WhenInDoubt.RERUN)
                .undoFor(SoldOut.class, key -> send(order, undo, key))
                .run(key -> send(order, request, key));
    }

    private void send(Order order, String request, String key) {
        pass(order, Point.valueOf(request + "_UNSENT"));
        provider.post()
                .uri("/keyed/" + request + order.key())
                .header("Idempotency-Key", key)
                .retrieve()
                .toBodilessEntity();
        pass(order, Point.valueOf(request + "_SENT"));
    }

    @EventListener(Undone.class)
    public void undone() {
        if (doomed) {
            pass(current.get(), Point.UNDONE);
        }
    }

    private void pass(Order order, Point point) {
        if (doomed && order.crashAt() == point) {
            System.out.println(PARKED + order.key());
            new Semaphore(0).acquireUninterruptibly();
        }
    }

    /** Calls the services from outside their proxy. */
    @RestController
    static class Front {

        @Autowired
        private CrashingShop shop;

        @PostMapping("/service")
        String service(@RequestBody Order order) throws SoldOut {
            return shop.service(order);
        }

        @PostMapping("/rerun-service")
        String rerunService(@RequestBody Order order) throws SoldOut {
            return shop.rerunService(order);
        }
    }
}
