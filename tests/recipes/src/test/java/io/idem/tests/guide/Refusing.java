package io.idem.tests.guide;

import io.idem.Idempotent;
import io.idem.KeySource;
import java.net.SocketTimeoutException;
import java.util.concurrent.Semaphore;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Handlers that a test can bring to each refusal. */
@RestController
class Refusing {

    /** Beans are proxied, so a test reaches these through a method. */
    record Gate(Semaphore entered, Semaphore open) {}

    private final Gate gate = new Gate(new Semaphore(0), new Semaphore(0));

    Gate gate() {
        return gate;
    }

    @PostMapping("/checkout")
    @Idempotent(name = "checkout", source = KeySource.TOKEN)
    void checkout() {}

    @PostMapping("/stock")
    @Idempotent(lock = "'stock'")
    void slow() {
        gate.entered().release();
        gate.open().acquireUninterruptibly();
    }

    @PostMapping("/report")
    @Idempotent
    byte[] large() {
        return new byte[2 << 20];
    }

    @PostMapping("/sdk")
    @Idempotent
    void timesOut() throws SocketTimeoutException {
        throw new SocketTimeoutException();
    }
}
