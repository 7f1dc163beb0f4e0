package io.idem.tests.messaging;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The business table. It has no unique index, so only idem stands between a redelivery and a second row. */
class Ledger {

    static final String HANG_AFTER_COMMIT = "hang-after-commit";

    private final JdbcTemplate jdbc;
    private final Map<String, Integer> failuresLeft = new ConcurrentHashMap<>();

    Ledger(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
        jdbc.execute("CREATE TABLE IF NOT EXISTS credit (payment VARCHAR(100), cents INT)");
    }

    void credit(PaymentReceived event) {
        String id = event.paymentId();
        if (failuresLeft.merge(id, -1, Integer::sum) >= 0) {
            throw new IllegalStateException("The ledger fails for " + id);
        }
        jdbc.update("INSERT INTO credit VALUES (?, ?)", id, event.cents());
        if (id.startsWith(System.getProperty(HANG_AFTER_COMMIT, "never"))) {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    hang("Committed " + id);
                }
            });
        }
    }

    void failFor(PaymentReceived event, int times) {
        failuresLeft.put(event.paymentId(), times);
    }

    int failuresLeft(PaymentReceived event) {
        return failuresLeft.get(event.paymentId());
    }

    int credits(PaymentReceived event) {
        return jdbc.queryForObject(
                "SELECT count(*) FROM credit WHERE payment = ? AND cents = ?",
                Integer.class,
                event.paymentId(),
                event.cents());
    }

    /** Tells the parent process, which then kills this one. */
    static void hang(String line) {
        System.out.println(line);
        while (true) {
            LockSupport.park();
        }
    }
}
