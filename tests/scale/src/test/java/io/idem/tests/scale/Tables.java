package io.idem.tests.scale;

import io.idem.testservers.Database;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Looks into one database directly, past whatever routes the application. */
final class Tables {

    private Tables() {}

    static DataSource unpooled(Database database) {
        return new DriverManagerDataSource(database.url(), database.username(), database.password());
    }

    static JdbcTemplate jdbc(Database database) {
        return new JdbcTemplate(unpooled(database));
    }

    static int records(Database database, String condition) {
        return jdbc(database).queryForObject("SELECT count(*) FROM idem_record WHERE " + condition, Integer.class);
    }
}
