package io.idem.jdbc;

import io.idem.internal.store.Purging;
import io.idem.internal.table.Purge;
import io.idem.spi.Bytes;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.UncategorizedSQLException;

/** Deletes expired rows, in small batches that skip what others have locked, so that nodes share the work. */
public final class IdempotencyPurge implements Purging, AutoCloseable {

    private final Purge purge;

    /** @param interval zero for no scheduled purge */
    IdempotencyPurge(JdbcStore store, @Nullable IdempotencyArchive archive, Duration interval) {
        Purge.Archive archiving = (session, ids) -> {
            if (archive != null) {
                archive.archive(
                        JdbcSession.connectionOf(session),
                        ids.stream().map(Bytes::array).toList());
            }
        };
        purge = new Purge(
                store.dialect,
                archiving,
                () -> store.databases().stream().map(IdempotencyPurge::targetOf).toList(),
                interval);
    }

    /**
     * Purges one database now, and returns the number of rows deleted. The schedule covers the databases that this node
     * has used; this is for the others behind a routing data source, and for an application with its own schedule.
     */
    public long purge(DataSource database) {
        try {
            return purge.purge(targetOf(database));
        } catch (SQLException e) {
            throw new UncategorizedSQLException("Purging idem's table", null, e);
        }
    }

    @Override
    public long rowsPurged() {
        return purge.rowsPurged();
    }

    @Override
    public void close() {
        purge.close();
    }

    private static Purge.Target targetOf(DataSource database) {
        return batch -> {
            try (Connection connection = database.getConnection()) {
                return batch.on(new JdbcSession(connection, false));
            }
        };
    }
}
