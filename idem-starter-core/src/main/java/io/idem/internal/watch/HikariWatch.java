package io.idem.internal.watch;

import static io.idem.internal.reflection.PrivateMember.HIKARI_DATA_SOURCE;
import static io.idem.internal.reflection.PrivateMember.HIKARI_POOL;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.util.DriverDataSource;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.util.ServiceConfigurationError;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.core.InfrastructureProxy;
import org.springframework.util.function.SingletonSupplier;

/**
 * Goes between HikariCP and the driver, so that the bean stays the object that it was. The only place for that is the
 * pool's {@code dataSource} setting, which {@code copyStateTo} copies, and which wins over the copy's own URL.
 */
final class HikariWatch implements InvocationHandler {

    /** The data source that idem puts in the pool's settings. idem's spare pool copies those settings, and unwraps the hook. */
    public interface Hook extends DataSource, InfrastructureProxy {}

    private final HikariDataSource pool;
    private final Statements statements;
    private final @Nullable DataSource given;

    /** The driver's data source is made as late as the pool would make it, so that it has the pool's final settings. */
    private final Supplier<DataSource> driver;

    private HikariWatch(HikariDataSource pool, Statements statements) {
        DataSource own = pool.getDataSource();
        this.pool = pool;
        this.statements = statements;
        this.given = own;
        this.driver = SingletonSupplier.of(() -> own != null
                ? own
                : new DriverDataSource(
                        pool.getJdbcUrl(),
                        pool.getDriverClassName(),
                        pool.getDataSourceProperties(),
                        pool.getUsername(),
                        pool.getPassword()));
    }

    /** Returns false for another kind of data source, and for a pool that has started, whose settings are sealed. */
    static boolean install(DataSource source, Statements statements) {
        if (!(source instanceof HikariDataSource pool)
                || pool.getHikariPoolMXBean() != null
                || pool.getDataSourceClassName() != null
                || (pool.getDataSource() == null && pool.getJdbcUrl() == null)) {
            return false;
        }
        pool.setDataSource((DataSource) Proxy.newProxyInstance(
                HikariWatch.class.getClassLoader(), new Class<?>[] {Hook.class}, new HikariWatch(pool, statements)));
        return true;
    }

    /**
     * Takes the hook out of the settings of a pool that has started, so that the application can copy the settings to
     * another pool. The running pool keeps its own reference to the hook.
     */
    static void restoreSettings(DataSource source) {
        if (source instanceof HikariDataSource pool
                && pool.getHikariPoolMXBean() != null
                && pool.getDataSource() instanceof Hook hook) {
            HIKARI_DATA_SOURCE.write(pool, ((HikariWatch) Proxy.getInvocationHandler(hook)).given);
        }
    }

    /** Spring Boot reads a pool's gauges from a private field, which is empty in a proxy of the pool. */
    static void shareGauges(DataSource source, DataSource proxy) {
        if (source instanceof HikariDataSource pool && proxy instanceof HikariDataSource) {
            HIKARI_POOL.write(proxy, pool.getHikariPoolMXBean());
        }
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        if (method.getDeclaringClass() == Object.class) {
            return Proxies.invoke(driver, method, arguments);
        }
        if (method.getName().equals("getWrappedObject")) {
            return driver.get();
        }
        if (method.getName().equals("setLoginTimeout") && given == null && isCopyStarting()) {
            // HikariCP swallows an exception here, and the copy would then write to the wrong database.
            throw new ServiceConfigurationError("This pool has copied its settings from '" + pool.getPoolName()
                    + "', and would connect to that pool's database whatever its own URL."
                    + " Call setDataSource(null) on the copy.");
        }
        Object result = Proxies.invoke(driver.get(), method, arguments);
        return result instanceof Connection connection ? WatchedConnection.around(connection, statements) : result;
    }

    /** The watched pool starts under its own lock, so a pool that starts without that lock is a copy. */
    private boolean isCopyStarting() {
        return !Thread.holdsLock(pool)
                && StackWalker.getInstance()
                        .walk(frames ->
                                frames.anyMatch(frame -> frame.getMethodName().equals("initializeDataSource")));
    }
}
