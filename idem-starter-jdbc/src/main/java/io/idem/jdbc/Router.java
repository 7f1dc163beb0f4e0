package io.idem.jdbc;

import static io.idem.internal.reflection.PrivateMember.ROUTER_KEY;
import static io.idem.internal.reflection.PrivateMember.ROUTER_TARGET;

import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import com.baomidou.dynamic.datasource.ds.ItemDataSource;
import java.util.Map;
import java.util.Objects;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** A data source that chooses one of several databases for each thread. */
interface Router {

    boolean DYNAMIC = Connections.isPresent("com.baomidou.dynamic.datasource.DynamicRoutingDataSource");

    /** Returns the target for this thread, and throws if the thread is routed nowhere. */
    DataSource current();

    /** Returns the key for this thread, or null if the router chooses without a key. */
    @Nullable
    Object currentKey();

    /** The targets that the router has now, by their keys. */
    Map<?, DataSource> targets();

    @Nullable
    DataSource fallback();

    /** Returns the router that the data source is or wraps, or null if there is none. */
    static @Nullable Router of(@Nullable DataSource source) {
        if (source instanceof AbstractRoutingDataSource spring) {
            return new SpringRouter(spring);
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

    /** Spring's own routing data source. */
    record SpringRouter(AbstractRoutingDataSource router) implements Router {

        @Override
        public DataSource current() {
            return (DataSource) Objects.requireNonNull(ROUTER_TARGET.invoke(router));
        }

        @Override
        public @Nullable Object currentKey() {
            return ROUTER_KEY.invoke(router);
        }

        @Override
        public Map<?, DataSource> targets() {
            return router.getResolvedDataSources();
        }

        @Override
        public @Nullable DataSource fallback() {
            return router.getResolvedDefaultDataSource();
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
