package io.idem.tests.bank;

import io.idem.Idempotent;
import io.idem.tests.support.Effects;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;

/** One guarded method for each way to combine idem with a transaction. The test supplies the body. */
public class Bank {

    public static final String DECLINED = "declined";
    public static final String RECOVERED = "recovered";

    private static final String KEY = "#key";
    private static final String UNLESS = "#result == 'declined'";

    private final Effects effects;

    Bank(Effects effects) {
        this.effects = effects;
    }

    /** A method of this class. */
    public interface Guarded {
        String call(String key, Callable<String> body) throws Exception;
    }

    public static class GatewayTimeout extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    @Idempotent(name = "plain", key = KEY, fingerprint = KEY, waitFor = "0s", unless = UNLESS)
    public String plain(String key, Callable<String> body) throws Exception {
        return body.call();
    }

    @Idempotent(name = "required", key = KEY, fingerprint = KEY, waitFor = "0s", unless = UNLESS)
    @Transactional
    public String required(String key, Callable<String> body) throws Exception {
        return body.call();
    }

    @Idempotent(name = "patient", key = KEY, fingerprint = KEY, waitFor = "60s")
    @Transactional
    public String patient(String key, Callable<String> body) throws Exception {
        return body.call();
    }

    @Idempotent(name = "requires-new", key = KEY, fingerprint = KEY, waitFor = "0s")
    @Transactional(propagation = Propagation.REQUIRES_NEW)
    public String requiresNew(String key, Callable<String> body) throws Exception {
        return body.call();
    }

    @Idempotent(name = "nested", key = KEY, fingerprint = KEY, waitFor = "0s", unless = UNLESS)
    @Transactional(propagation = Propagation.NESTED)
    public String nested(String key, Callable<String> body) throws Exception {
        return body.call();
    }

    @Idempotent(name = "read-only", key = KEY, fingerprint = KEY, waitFor = "0s")
    @Transactional(readOnly = true)
    public String readOnly(String key, Callable<String> body) throws Exception {
        return body.call();
    }

    @Idempotent(name = "not-supported", key = KEY, fingerprint = KEY, waitFor = "0s")
    @Transactional(propagation = Propagation.NOT_SUPPORTED)
    public String notSupported(String key, Callable<String> body) throws Exception {
        return body.call();
    }

    @Idempotent(name = "charge", key = KEY, fingerprint = KEY, waitFor = "0s", inDoubtFor = GatewayTimeout.class)
    public String charge(String key, Callable<String> body) throws Exception {
        return body.call();
    }

    @Idempotent(name = "booked", key = KEY, fingerprint = KEY, waitFor = "0s", inDoubtFor = GatewayTimeout.class)
    @Transactional
    public String chargeInTransaction(String key, Callable<String> body) throws Exception {
        return body.call();
    }

    @Idempotent(name = "recovering", key = KEY, fingerprint = KEY, waitFor = "0s", recover = "find")
    @Transactional
    public String recovering(String key, Callable<String> body) throws Exception {
        return body.call();
    }

    @Idempotent(
            name = "recovering-charge",
            key = KEY,
            fingerprint = KEY,
            waitFor = "0s",
            inDoubtFor = GatewayTimeout.class,
            recover = "find")
    @Transactional
    public String recoveringCharge(String key, Callable<String> body) throws Exception {
        return body.call();
    }

    @Idempotent(name = "locked", key = KEY, fingerprint = KEY, waitFor = "0s", lock = "#resource")
    @Transactional
    public String locked(String key, String resource, Callable<String> body) throws Exception {
        return body.call();
    }

    Optional<String> find(String key, Callable<String> body) {
        return effects.count(key) > 0 ? Optional.of(RECOVERED) : Optional.empty();
    }
}
