package io.idem.jdbc;

import java.sql.Connection;
import java.util.Map;
import javax.sql.DataSource;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.hibernate.engine.spi.SharedSessionContractImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * With open-in-view, Hibernate keeps its connection from a request's first query to its end. idem uses that one between
 * transactions: asking the pool for a second would starve it.
 */
final class OpenInView {

    private OpenInView() {}

    static boolean holdsConnection(DataSource dataSource) {
        return connectedSession(dataSource) != null;
    }

    static @Nullable Connection idleConnection(DataSource dataSource) {
        SharedSessionContractImplementor session = connectedSession(dataSource);
        return session == null || session.isTransactionInProgress()
                ? null
                : session.getJdbcCoordinator().getLogicalConnection().getPhysicalConnection();
    }

    /** Whether Hibernate chooses a tenant's database or schema after a connection has left its data source. */
    static boolean hasTenants(ListableBeanFactory beans) {
        return beans.getBeanProvider(EntityManagerFactoryInfo.class).stream()
                .anyMatch(info -> info.getNativeEntityManagerFactory() instanceof SessionFactoryImplementor factory
                        && factory.getSessionFactoryOptions().isMultiTenancyEnabled());
    }

    private static @Nullable SharedSessionContractImplementor connectedSession(DataSource dataSource) {
        for (Map.Entry<Object, Object> resource :
                TransactionSynchronizationManager.getResourceMap().entrySet()) {
            if (resource.getKey() instanceof EntityManagerFactoryInfo factory
                    && factory.getDataSource() == dataSource
                    && resource.getValue() instanceof EntityManagerHolder holder
                    && holder.getEntityManager().isOpen()
                    && holder.getEntityManager().getDelegate() instanceof SharedSessionContractImplementor session
                    && session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected()) {
                return session;
            }
        }
        return null;
    }
}
