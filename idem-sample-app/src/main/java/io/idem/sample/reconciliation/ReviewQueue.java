package io.idem.sample.reconciliation;

import io.idem.sample.web.Refusal;
import java.util.List;
import java.util.Set;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** What needs a person. A case keeps its id after it is closed, so the next run does not open it again. */
@Component
record ReviewQueue(JdbcClient db) {

    /** Its id is a word, a colon, and the number of an order or a payment. */
    record Case(String id, String kind, String detail, boolean closed) {

        static Case open(String id, String kind, String detail) {
            return new Case(id, kind, detail, false);
        }

        boolean isAboutAnOrder() {
            return id.startsWith("order:");
        }

        String number() {
            return id.substring(id.indexOf(':') + 1);
        }
    }

    /** Called under the reconciliation's lock. Returns how many were new. */
    int addNew(List<Case> cases) {
        Set<String> known = db.sql("SELECT id FROM review_case")
                .query((row, index) -> row.getString("id"))
                .set();
        List<Case> added =
                cases.stream().filter(found -> !known.contains(found.id())).toList();
        added.forEach(found -> db.sql(
                        "INSERT INTO review_case (id, kind, detail, closed) VALUES (:id, :kind, :detail, FALSE)")
                .paramSource(found)
                .update());
        return added.size();
    }

    List<Case> list(boolean closed) {
        return db.sql("SELECT * FROM review_case WHERE closed = ? ORDER BY id")
                .param(closed)
                .query(Case.class)
                .list();
    }

    Case get(String id) {
        return db.sql("SELECT * FROM review_case WHERE id = ?")
                .param(id)
                .query(Case.class)
                .optional()
                .orElseThrow(() -> Refusal.notFound("such case"));
    }

    void close(String id) {
        db.sql("UPDATE review_case SET closed = TRUE WHERE id = ?").param(id).update();
    }
}
