package io.idem.tests.finishing;

import io.idem.testservers.Database;
import java.util.Map;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** Routes each of two tenants to a database of its own, by a thread-local that a filter would set. */
class TenantDatabases {

    static final ThreadLocal<String> TENANT = new ThreadLocal<>();

    static void as(String tenant, Runnable work) {
        TENANT.set(tenant);
        try {
            work.run();
        } finally {
            TENANT.remove();
        }
    }

    @Bean
    DataSource dataSource() {
        AbstractRoutingDataSource router = new AbstractRoutingDataSource() {
            @Override
            protected Object determineCurrentLookupKey() {
                return TENANT.get();
            }
        };
        router.setTargetDataSources(Map.of("anna", newDatabase(), "bert", newDatabase()));
        router.setDefaultTargetDataSource(newDatabase());
        return router;
    }

    private static DataSource newDatabase() {
        Database database = Database.h2();
        DataSource source = new DriverManagerDataSource(database.url(), database.username(), database.password());
        new JdbcTemplate(source).execute("CREATE TABLE effect (name VARCHAR(300))");
        return source;
    }
}
