package io.idem.jdbc;

import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import com.baomidou.dynamic.datasource.ds.ItemDataSource;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Objects;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.util.ReflectionUtils;

/** A data source that chooses one of several databases for each thread. */
interface Router {

    boolean DYNAMIC = Connections.isPresent("com.baomidou.dynamic.datasource.DynamicRoutingDataSource");

    /** Throws if this thread is routed nowhere. */
    DataSource current();

    /** Null if the router chooses without one. */
    @Nullable
    Object currentKey();

    /** The targets that it has now, by their keys. */
    Map<?, DataSource> targets();

    @Nullable
    DataSource fallback();

    /** The router that this is, or stands around. */
    static @Nullable Router of(@Nullable DataSource source) {
        if (source instanceof AbstractRoutingDataSource spring) {
            return new Springs(spring);
        }
        Router dynamic = source != null && DYNAMIC ? Dynamic.of(source) : null;
        return source == null || dynamic != null ? dynamic : of(wrappedBy(source));
    }

    static @Nullable DataSource wrappedBy(DataSource source) {
        if (source instanceof DelegatingDataSource wrapper) {
            return wrapper.getTargetDataSource();
        }
        return DYNAMIC ? Dynamic.poolIn(source) : null;
    }

    /** It tells only its subclasses where it routes. */
    record Springs(AbstractRoutingDataSource router) implements Router {

        private static final Method TARGET = method("determineTargetDataSource");
        private static final Method KEY = method("determineCurrentLookupKey");

        @Override
        public DataSource current() {
            return (DataSource) Objects.requireNonNull(ReflectionUtils.invokeMethod(TARGET, router));
        }

        @Override
        public @Nullable Object currentKey() {
            return ReflectionUtils.invokeMethod(KEY, router);
        }

        @Override
        public Map<?, DataSource> targets() {
            return router.getResolvedDataSources();
        }

        @Override
        public @Nullable DataSource fallback() {
            return router.getResolvedDefaultDataSource();
        }

        private static Method method(String name) {
            Method method = Objects.requireNonNull(ReflectionUtils.findMethod(AbstractRoutingDataSource.class, name));
            ReflectionUtils.makeAccessible(method);
            return method;
        }
    }

    /** Baomidou's dynamic-datasource. */
    record Dynamic(DynamicRoutingDataSource router) implements Router {

        static @Nullable Router of(DataSource source) {
            return source instanceof DynamicRoutingDataSource router ? new Dynamic(router) : null;
        }

        static @Nullable DataSource poolIn(DataSource source) {
            return source instanceof ItemDataSource item ? item.getRealDataSource() : null;
        }

        @Override
        public DataSource current() {
            try {
                return router.determineDataSource();
            } catch (RuntimeException noTarget) {
                throw new IllegalStateException(noTarget.getMessage(), noTarget);
            }
        }

        @Override
        public @Nullable Object currentKey() {
            return null;
        }

        @Override
        public Map<?, DataSource> targets() {
            return router.getDataSources();
        }

        @Override
        public @Nullable DataSource fallback() {
            return null;
        }
    }
}
