package io.idem.tests.recipes;

// docs:webhook-ledger
import io.idem.Idempotent;
import io.idem.KeyScope;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
class Ledger {

    private final JdbcClient db;

    Ledger(JdbcClient db) {
        this.db = db;
    }

    @Idempotent(name = "payment-event", key = "#event.id", scope = KeyScope.GLOBAL)
    @Transactional
    void book(Webhooks.Event event) {
        db.sql("INSERT INTO ledger VALUES (:payment, :status, :cents)")
                .paramSource(event)
                .update();
    }
}
// docs:end
