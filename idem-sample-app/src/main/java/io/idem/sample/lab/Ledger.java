package io.idem.sample.lab;

import jakarta.validation.constraints.NotNull;
import java.sql.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import org.springframework.web.server.ResponseStatusException;

/** The work that both twins do. Each row notes the attempt that wrote it, so that the page can show them together. */
@Component
record Ledger(JdbcClient db) {

    /** One visitor's experiment, the twin that it hits, and which of its requests this is. */
    record Origin(UUID run, String twin, int attempt) {

        Origin next() {
            return new Origin(run, twin, attempt + 1);
        }
    }

    record Event(@NotNull UUID id) {
        String label() {
            return id.toString().substring(0, 4);
        }
    }

    record Row(String twin, int attempt, String kind, String content) {}

    Map<String, String> order(Origin origin) {
        String number = "#" + ThreadLocalRandom.current().nextInt(1000, 10_000);
        write(origin, "order", number);
        write(origin, "stock", "−1");
        return Map.of("order", number);
    }

    Map<String, String> payment(Origin origin, Event callback) {
        write(origin, "payment", "$12.00");
        return Map.of("booked", callback.label());
    }

    /** The first try fails. */
    Map<String, String> book(Origin origin, String charge) {
        if (origin.attempt() == 1) {
            throw new ResponseStatusException(HttpStatus.SERVICE_UNAVAILABLE);
        }
        write(origin, "order", "paid");
        return Map.of("booked", charge);
    }

    void points(Origin origin, Event message) {
        write(origin, "points", "+12");
    }

    void write(Origin origin, String kind, String content) {
        db.sql("INSERT INTO lab_row (run, twin, attempt, kind, content, written_at) VALUES (?, ?, ?, ?, ?, ?)")
                .params(
                        origin.run().toString(),
                        origin.twin(),
                        origin.attempt(),
                        kind,
                        content,
                        Timestamp.from(Instant.now()))
                .update();
    }

    List<Row> rows(UUID run) {
        return db.sql("SELECT * FROM lab_row WHERE run = ? ORDER BY kind")
                .param(run.toString())
                .query(Row.class)
                .list();
    }

    @Scheduled(fixedDelay = 10, timeUnit = TimeUnit.MINUTES)
    void forgetOldRuns() {
        db.sql("DELETE FROM lab_row WHERE written_at < ?")
                .param(Timestamp.from(Instant.now().minus(Duration.ofHours(1))))
                .update();
    }
}
