package io.idem.tests.transactions;

import static io.idem.tests.bank.Rig.MUST_NOT_RUN;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.tests.bank.Rig;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.engine.jdbc.connections.spi.AbstractDataSourceBasedMultiTenantConnectionProviderImpl;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** Hibernate chooses the schema after a connection has left a pool that looks plain. */
class HibernateTenantsTest {

    private static final ThreadLocal<String> TENANT = ThreadLocal.withInitial(() -> "public");
    private static volatile DataSource pool;

    @Test
    void redisDoesNotAnswerForAnotherTenant() throws Exception {
        try (Rig rig = Rig.start(
                Node.on(Setup.BOTH)
                        .with(Node.Extra.JPA)
                        .with(
                                "spring.jpa.properties.hibernate.multi_tenant_connection_provider",
                                Schemas.class.getName())
                        .with("spring.jpa.properties.hibernate.tenant_identifier_resolver", Tenants.class.getName()),
                PoolKeeper.class)) {
            rig.jdbc().execute("CREATE SCHEMA anna; CREATE TABLE anna.idem_record (LIKE idem_record INCLUDING ALL)");
            rig.bank().required("1001", () -> "the others'");

            TENANT.set("anna");

            assertThat(rig.bank().required("1001", () -> "Anna's")).isEqualTo("Anna's");
            assertThat(rig.bank().required("1001", MUST_NOT_RUN)).isEqualTo("Anna's");
        } finally {
            TENANT.remove();
        }
    }

    static class PoolKeeper implements BeanPostProcessor {

        @Override
        public Object postProcessAfterInitialization(Object bean, String name) {
            pool = bean instanceof DataSource source ? source : pool;
            return bean;
        }
    }

    public static class Tenants implements CurrentTenantIdentifierResolver<String> {

        @Override
        public String resolveCurrentTenantIdentifier() {
            return TENANT.get();
        }

        @Override
        public boolean validateExistingCurrentSessions() {
            return false;
        }
    }

    public static class Schemas extends AbstractDataSourceBasedMultiTenantConnectionProviderImpl<String> {

        private static final long serialVersionUID = 1;

        @Override
        protected DataSource selectAnyDataSource() {
            return pool;
        }

        @Override
        protected DataSource selectDataSource(String tenant) {
            return pool;
        }

        @Override
        public Connection getConnection(String tenant) throws SQLException {
            Connection connection = super.getConnection(tenant);
            connection.setSchema(tenant);
            return connection;
        }
    }
}
