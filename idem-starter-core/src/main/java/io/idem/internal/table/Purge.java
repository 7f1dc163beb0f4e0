package io.idem.internal.table;

import io.idem.internal.config.Daemons;
import io.idem.internal.store.Purging;
import io.idem.spi.Bytes;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Deletes expired rows, in small batches that skip what others have locked, so that nodes share the work. */
public final class Purge implements Purging, AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(Purge.class);
    private static final int BATCH = 500;

    /** One database. */
    public interface Target {
        int onOwnConnection(Session.Work<Integer> batch) throws SQLException;
    }

    /** Sees each batch in the transaction that deletes it. */
    public interface Archive {
        void take(Session session, List<Bytes> ids) throws SQLException;
    }

    private final Dialect dialect;
    private final Archive archive;
    private final LongAdder purged = new LongAdder();
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Daemons.named("idem-purge-"));

    /** @param interval zero for no scheduled purge */
    public Purge(Dialect dialect, Archive archive, Supplier<List<Target>> databases, Duration interval) {
        this.dialect = dialect;
        this.archive = archive;
        if (!interval.isZero()) {
            Daemons.repeat(timer, interval, () -> databases.get().forEach(this::purgeOrLog));
        }
    }

    /** Returns the number of rows deleted. */
    public long purge(Target database) throws SQLException {
        long total = 0;
        int deleted;
        do {
            // Above this level InnoDB locks the gaps between rows, which would hold up new keys.
            deleted = database.onOwnConnection(session -> dialect.atReadCommitted(session, this::deleteBatch));
            total += deleted;
            purged.add(deleted);
        } while (deleted == BATCH && !Thread.currentThread().isInterrupted());
        return total;
    }

    @Override
    public long rowsPurged() {
        return purged.sum();
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }

    private void purgeOrLog(Target database) {
        try {
            purge(database);
        } catch (SQLException | RuntimeException e) {
            log.warn("Expired records were not purged; the next round tries again", e);
        }
    }

    private int deleteBatch(Session session) throws SQLException {
        List<Bytes> ids = dialect.lockExpired(dialect.prepare(session), BATCH);
        if (!ids.isEmpty()) {
            archive.take(session, ids);
            // One by one: for "id IN (...)" InnoDB may scan, and wait for rows that are not in the batch.
            session.batch(dialect.sql.delete, ids.stream().map(dialect::id).toList());
        }
        return ids.size();
    }
}
