package io.idem.jdbc;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.util.function.SingletonSupplier;

/** Tells whether idem knows which database a call goes to, and says once if it does not. */
final class Transparency implements BooleanSupplier {

    private final DataSource application;
    private final boolean trusted;
    private final Supplier<Boolean> hibernateRoutes;
    private final AtomicBoolean reported = new AtomicBoolean();

    Transparency(DataSource application, boolean trusted, ListableBeanFactory beans) {
        this.application = application;
        this.trusted = trusted;
        this.hibernateRoutes = SingletonSupplier.of(() -> Connections.HIBERNATE && OpenInView.hasTenants(beans));
    }

    @Override
    public boolean getAsBoolean() {
        boolean known = trusted || (!hibernateRoutes.get() && Routing.asWriter(() -> Pools.isTransparent(application)));
        if (!known && !reported.getAndSet(true)) {
            LoggerFactory.getLogger(Transparency.class)
                    .warn(
                            "Redis is passed over, and the table answers every retry. The reason is that Hibernate, or a wrapper around the pool, might choose a tenant's database without idem's knowledge. If that never happens, or if you tell idem the tenant, set idem.jdbc.trust-wrappers=true.");
        }
        return known;
    }
}
