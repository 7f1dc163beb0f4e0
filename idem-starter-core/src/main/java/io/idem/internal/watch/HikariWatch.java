package io.idem.internal.watch;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.DriverDataSource;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.util.function.SingletonSupplier;

/** Goes between HikariCP and the driver. */
final class HikariWatch {

    private HikariWatch() {}

    /** False for another kind of data source, and for a pool that has started, whose settings are sealed. */
    static boolean install(DataSource source, Statements statements) {
        if (!(source instanceof HikariDataSource pool)
                || pool.getHikariPoolMXBean() != null
                || pool.getDataSourceClassName() != null) {
            return false;
        }
        DataSource given = pool.getDataSource();
        if (given == null && pool.getJdbcUrl() == null) {
            return false;
        }
        // As late as the pool would make it, so that it has the pool's last settings.
        Supplier<DataSource> driver = SingletonSupplier.of(() -> given != null
                ? given
                : new DriverDataSource(
                        pool.getJdbcUrl(),
                        pool.getDriverClassName(),
                        pool.getDataSourceProperties(),
                        pool.getUsername(),
                        pool.getPassword()));
        pool.setDataSource((DataSource) Proxy.newProxyInstance(
                HikariWatch.class.getClassLoader(), new Class<?>[] {DataSource.class}, (proxy, method, arguments) -> {
                    if (method.getDeclaringClass() == Object.class) {
                        return Proxies.invoke(driver, method, arguments);
                    }
                    Object result = Proxies.invoke(driver.get(), method, arguments);
                    return result instanceof Connection connection
                            ? WatchedConnection.around(connection, statements)
                            : result;
                }));
        return true;
    }
}
