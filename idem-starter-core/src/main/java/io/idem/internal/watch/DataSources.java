package io.idem.internal.watch;

import io.idem.internal.effect.EffectFrame;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.util.ClassUtils;

/**
 * Has every {@code DataSource} bean hand out watched connections. It goes beneath the pool where it can, so that the
 * bean stays the object that it was. Elsewhere the bean gets a proxy of its own class.
 */
public final class DataSources implements BeanPostProcessor, PriorityOrdered, SmartInitializingSingleton {

    private static final Logger log = LoggerFactory.getLogger(DataSources.class);
    private static final boolean HIKARI = Proxies.isPresent("com.zaxxer.hikari.HikariDataSource");
    private static final boolean DRUID = Proxies.isPresent("com.alibaba.druid.pool.DruidDataSource");
    private static final boolean SPRING_JDBC =
            Proxies.isPresent("org.springframework.jdbc.datasource.DelegatingDataSource");

    private final EffectFrame.Source calls;
    private final Statements statements;
    /** Weak, because a router's targets come and go with their tenants. */
    private final Set<DataSource> watched = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

    public DataSources(EffectFrame.Source calls, Harmless harmless) {
        this.calls = calls;
        this.statements = new Statements(calls, harmless);
    }

    /** Whether this is a watched data source, or stands around one. */
    public boolean isWatched(Object resource) {
        return resource instanceof DataSource source
                && List.copyOf(watched).stream().anyMatch(known -> wraps(source, known));
    }

    private static boolean wraps(DataSource source, DataSource known) {
        Class<?> type = Proxy.isProxyClass(known.getClass()) ? known.getClass() : ClassUtils.getUserClass(known);
        try {
            return source == known || (source.isWrapperFor(type) && source.unwrap(type) == known);
        } catch (SQLException | RuntimeException cannotTell) {
            return false;
        }
    }

    /** Druid opens its connections as it is initialized. */
    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (DRUID && bean instanceof DataSource source && DruidWatch.install(source, statements)) {
            watched.add(source);
        }
        return bean;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return bean instanceof DataSource source ? watch(source) : bean;
    }

    private DataSource watch(DataSource source) {
        calls.noteThreadBoundWatcher();
        if (watchInPlace(source) || (SPRING_JDBC && Wrappers.watchBehind(source, this))) {
            return source;
        }
        DataSource proxy = (DataSource) Proxies.keepingType(source, call -> handedOut(call.proceed()));
        if (proxy == null) {
            log.warn(
                    "idem cannot watch {}, since its class is final. Its transactions count as writes, and its auto-commit"
                            + " writes are not seen: make them in a transaction or a step.",
                    source.getClass().getName());
            return source;
        }
        if (HIKARI) {
            HikariWatch.shareGauges(source, proxy);
        }
        watched.add(proxy);
        return proxy;
    }

    @Override
    public void afterSingletonsInstantiated() {
        if (HIKARI) {
            watched.forEach(HikariWatch::restoreSettings);
        }
    }

    private boolean watchInPlace(DataSource source) {
        if (watched.contains(source)) {
            return true;
        }
        boolean installed = (HIKARI && HikariWatch.install(source, statements))
                || (DRUID && DruidWatch.install(source, statements));
        return installed && watched.add(source);
    }

    private @Nullable Object handedOut(@Nullable Object result) throws SQLException {
        return result instanceof Connection connection && !connection.isWrapperFor(Forwarding.Watched.class)
                ? WatchedConnection.around(connection, statements)
                : result;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    /** Apart, so that spring-jdbc stays optional. */
    private static final class Wrappers {

        /** Returns whether that is enough. A router may be given more targets later. */
        static boolean watchBehind(DataSource source, DataSources sources) {
            if (source instanceof DelegatingDataSource wrapper && wrapper.getTargetDataSource() != null) {
                DataSource target = wrapper.getTargetDataSource();
                if (!sources.isWatched(target)) {
                    wrapper.setTargetDataSource(sources.watch(target));
                }
                return true;
            }
            if (source instanceof AbstractRoutingDataSource router) {
                router.getResolvedDataSources().values().forEach(sources::watchInPlace);
            }
            return false;
        }
    }
}
