package io.idem.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import io.idem.internal.config.Daemons;
import java.lang.ref.Cleaner;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.jdbc.DataSourceBuilder;
import org.springframework.core.InfrastructureProxy;

/**
 * A few connections beside each of the application's pools, for idem's own short statements. A call that holds a
 * connection must not wait for a second from the same pool, and slow calls, which need renewals, are also what exhausts
 * it. A spare pool has connections only while it is in use.
 */
final class SparePools implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(SparePools.class);
    private static final String WRONG_CREDENTIALS = "28";
    private static final boolean HIKARI = Connections.isPresent("com.zaxxer.hikari.HikariDataSource");

    private static final Cleaner CLEANER = Cleaner.create(Daemons.named("idem-spare-pools-"));

    /** Weak, so that a tenant's pool that the application has dropped takes its spare with it. */
    private final Map<DataSource, Optional<DataSource>> pools = Collections.synchronizedMap(new WeakHashMap<>());

    boolean canOpenBeside(DataSource original) {
        return beside(original).isPresent();
    }

    Connection openBeside(DataSource original) throws SQLException {
        Optional<DataSource> spare = beside(original);
        try {
            return spare.orElseThrow().getConnection();
        } catch (SQLException e) {
            if (!String.valueOf(e.getSQLState()).startsWith(WRONG_CREDENTIALS)) {
                throw e;
            }
            // The password has been rotated since the settings were copied.
            if (pools.remove(original, spare)) {
                CompletableFuture.delayedExecutor(1, TimeUnit.MINUTES).execute(() -> spare.ifPresent(Hikari::close));
            }
            return beside(original).orElseThrow(() -> e).getConnection();
        }
    }

    private Optional<DataSource> beside(DataSource original) {
        return HIKARI ? pools.computeIfAbsent(original, SparePools::copyOf) : Optional.empty();
    }

    private static Optional<DataSource> copyOf(DataSource original) {
        Optional<DataSource> copy = Hikari.smallCopyOf(original);
        copy.ifPresent(pool -> CLEANER.register(original, () -> Hikari.close(pool)));
        return copy;
    }

    @Override
    public void close() {
        pools.forEach((original, pool) -> pool.ifPresent(Hikari::close));
    }

    /** Apart, so that HikariCP stays optional. */
    private static final class Hikari {

        static Optional<DataSource> smallCopyOf(DataSource original) {
            HikariDataSource copy = new HikariDataSource();
            try {
                if (original.isWrapperFor(HikariDataSource.class)) {
                    original.unwrap(HikariDataSource.class).copyStateTo(copy);
                } else {
                    copy = DataSourceBuilder.derivedFrom(
                                    Objects.requireNonNullElse(Router.wrappedBy(original), original))
                            .type(HikariDataSource.class)
                            .build();
                }
            } catch (SQLException | RuntimeException e) {
                log.debug(
                        "No spare connections can be opened beside {}",
                        original.getClass().getName(),
                        e);
                return Optional.empty();
            }
            if (copy.getDataSource() instanceof InfrastructureProxy watched) {
                copy.setDataSource((DataSource) watched.getWrappedObject());
            }
            copy.setPoolName(copy.getPoolName() == null ? "idem" : copy.getPoolName() + "-idem");
            copy.setMinimumIdle(0);
            copy.setMaximumPoolSize(Math.max(2, copy.getMaximumPoolSize() / 5));
            copy.setIdleTimeout(10_000);
            copy.setConnectionTimeout(1_000);
            copy.setInitializationFailTimeout(-1);
            return Optional.of(copy);
        }

        static void close(DataSource pool) {
            ((HikariDataSource) pool).close();
        }
    }
}
