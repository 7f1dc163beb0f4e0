package io.idem.tests.support;

import java.sql.Connection;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The business table. It has no unique index, so only idem stands between a repeat and a second row. */
public class Effects {

    private final JdbcTemplate jdbc;

    Effects(DataSource dataSource) {
        jdbc = new JdbcTemplate(dataSource);
        // In a transaction, for pools that do not commit by themselves.
        new TransactionTemplate(new DataSourceTransactionManager(dataSource))
                .executeWithoutResult(status -> jdbc.execute((Connection connection) -> {
                    // Derby has no such clause, and its tests have one node.
                    String guard = connection.getMetaData().getURL().contains(":derby:") ? "" : "IF NOT EXISTS";
                    jdbc.execute("CREATE TABLE " + guard + " effect (name VARCHAR(300))");
                    return null;
                }));
    }

    /** Adds a row, in the open transaction if there is one. */
    public void add(String name) {
        jdbc.update("INSERT INTO effect (name) VALUES (?)", name);
    }

    public int count(String name) {
        return jdbc.queryForObject("SELECT count(*) FROM effect WHERE name = ?", Integer.class, name);
    }

    public int total() {
        return jdbc.queryForObject("SELECT count(*) FROM effect", Integer.class);
    }
}
