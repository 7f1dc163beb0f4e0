package io.idem.jdbc;

import com.zaxxer.hikari.HikariDataSource;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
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
    private static final boolean HIKARI = Connections.isPresent("com.zaxxer.hikari.HikariDataSource");

    private final Map<DataSource, Optional<DataSource>> pools = new ConcurrentHashMap<>();

    /** Null where none can be made. */
    @Nullable
    DataSource beside(DataSource original) {
        return HIKARI ? pools.computeIfAbsent(original, Hikari::smallCopyOf).orElse(null) : null;
    }

    /** Whether the data source is the pool itself, so that no wrapper can choose another database or schema. */
    static boolean isPlainPool(DataSource original) {
        return HIKARI && Hikari.isPool(original);
    }

    @Override
    public void close() {
        pools.values().forEach(pool -> pool.ifPresent(Hikari::close));
    }

    /** Apart, so that HikariCP stays optional. */
    private static final class Hikari {

        static Optional<DataSource> smallCopyOf(DataSource original) {
            HikariDataSource copy = new HikariDataSource();
            try {
                if (original.isWrapperFor(HikariDataSource.class)) {
                    original.unwrap(HikariDataSource.class).copyStateTo(copy);
                } else {
                    copy = DataSourceBuilder.derivedFrom(original)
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

        static boolean isPool(DataSource source) {
            return source instanceof HikariDataSource;
        }

        static void close(DataSource pool) {
            ((HikariDataSource) pool).close();
        }
    }
}
