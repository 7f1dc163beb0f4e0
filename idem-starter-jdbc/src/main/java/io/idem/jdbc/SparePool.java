package io.idem.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import io.idem.spi.Claim;
import io.idem.spi.StoreException;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Renews leases on connections apart from the application's pool. Slow calls are the ones that need renewals, and they
 * are also what exhausts that pool. The spare is a small copy of it, which has connections only while a call is slow.
 */
final class SparePool implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(SparePool.class);
    private static final boolean HIKARI = Connections.isPresent("com.zaxxer.hikari.HikariDataSource");

    private final Dialect dialect;
    private final Connections usual;
    private @Nullable DataSource pool;

    SparePool(Dialect dialect, Connections usual) {
        this.dialect = dialect;
        this.usual = usual;
    }

    /** False also where there is no spare, or it fails. */
    boolean renew(Claim claim) {
        try {
            DataSource spare = pool();
            return spare != null
                    && new Rows(dialect, new Connections(usual.application(), () -> spare, usual.waiters())::apart)
                            .renew(claim);
        } catch (SQLException | StoreException e) {
            log.debug("Renewing a lease through the application's pool", e);
            return false;
        }
    }

    private synchronized @Nullable DataSource pool() throws SQLException {
        if (pool == null && HIKARI) {
            pool = Hikari.smallCopyOf(usual.target().get());
        }
        return pool;
    }

    @Override
    public synchronized void close() {
        if (pool != null) {
            Hikari.close(pool);
        }
    }

    /** Apart, so that HikariCP stays optional. */
    private static final class Hikari {

        static @Nullable DataSource smallCopyOf(DataSource original) throws SQLException {
            if (!original.isWrapperFor(HikariDataSource.class)) {
                return null;
            }
            HikariDataSource copy = new HikariDataSource();
            original.unwrap(HikariDataSource.class).copyStateTo(copy);
            copy.setPoolName(copy.getPoolName() + "-idem");
            copy.setMinimumIdle(0);
            copy.setMaximumPoolSize(2);
            copy.setIdleTimeout(10_000);
            copy.setConnectionTimeout(1_000);
            copy.setInitializationFailTimeout(-1);
            return copy;
        }

        static void close(DataSource pool) {
            ((HikariDataSource) pool).close();
        }
    }
}
