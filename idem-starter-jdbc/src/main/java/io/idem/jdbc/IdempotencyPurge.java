package io.idem.jdbc;

import io.idem.internal.config.Daemons;
import io.idem.internal.store.Purging;
import io.idem.spi.Bytes;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.LongAdder;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.jdbc.UncategorizedSQLException;

/** Deletes expired rows, in small batches that skip what others have locked, so that nodes share the work. */
public final class IdempotencyPurge implements Purging, AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(IdempotencyPurge.class);

    private static final int BATCH = 500;

    private final JdbcStore store;
    private final @Nullable IdempotencyArchive archive;
    private final LongAdder purged = new LongAdder();
    private final ScheduledExecutorService timer =
            Executors.newSingleThreadScheduledExecutor(Daemons.named("idem-purge-"));

    /** @param interval zero for no scheduled purge */
    IdempotencyPurge(JdbcStore store, @Nullable IdempotencyArchive archive, Duration interval) {
        this.store = store;
        this.archive = archive;
        if (!interval.isZero()) {
            Daemons.repeat(timer, interval, this::purgeKnownDatabases);
        }
    }

    /**
     * Purges one database now, and returns the number of rows deleted. The schedule covers the databases that this node
     * has used; this is for the others behind a routing data source, and for an application with its own schedule.
     */
    public long purge(DataSource database) {
        long total = 0;
        try {
            int deleted;
            do {
                deleted = deleteBatch(database);
                total += deleted;
                purged.add(deleted);
            } while (deleted == BATCH && !Thread.currentThread().isInterrupted());
        } catch (SQLException e) {
            throw new UncategorizedSQLException("Purging " + store.dialect.sql.table, null, e);
        }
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

    private void purgeKnownDatabases() {
        for (DataSource database : store.databases()) {
            try {
                purge(database);
            } catch (RuntimeException e) {
                log.warn("Expired records were not purged; the next round tries again", e);
            }
        }
    }

    private int deleteBatch(DataSource database) throws SQLException {
        try (Connection connection = database.getConnection()) {
            // Above this level InnoDB locks the gaps between rows, which would hold up new keys.
            return store.dialect.atReadCommitted(connection, this::deleteBatch);
        }
    }

    private int deleteBatch(Session session) throws SQLException {
        List<Bytes> ids = store.dialect.lockExpired(store.dialect.prepare(session), BATCH);
        if (ids.isEmpty()) {
            return 0;
        }
        if (archive != null) {
            archive.archive(session.connection(), ids.stream().map(Bytes::array).toList());
        }
        // One by one: for "id IN (...)" InnoDB may scan, and wait for rows that are not in the batch.
        session.batch(
                store.dialect.sql.delete, ids.stream().map(store.dialect::id).toList());
        return ids.size();
    }
}
