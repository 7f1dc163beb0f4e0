package example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.pool.DruidDataSource;
import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import com.baomidou.dynamic.datasource.ds.ItemDataSource;
import com.baomidou.dynamic.datasource.enums.SeataMode;
import com.baomidou.dynamic.datasource.toolkit.DynamicDataSourceContextHolder;
import com.zaxxer.hikari.HikariDataSource;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;

@ExtendWith(OutputCaptureExtension.class)
class DatabasesTest {

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:hsqldb:mem:shop",
                "jdbc:derby:memory:shop;create=true",
                "jdbc:sqlite:%s/shop.db?synchronous=OFF"
            })
    void anEmbeddedDatabaseNeedsNoSetting(String url, @TempDir Path folder) {
        try (Node node = Node.on(Map.of(
                        "spring.datasource.url", url.formatted(folder), "idem.jdbc.initialize-schema", "embedded"))
                .start(Shop.class)) {
            Shop.assertWorks(node);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB", "MYSQL_DIALECT"})
    void druidsWallAndStatisticsLetItWorkAndLogNothing(Setup setup, CapturedOutput log) {
        Node.Builder builder = Node.on(setup).with("idem.jdbc.purge-interval", "20ms");
        try (Node node = builder.start(Shop.class, Druid.class);
                Node other = builder.start(Shop.class, Druid.class)) {
            int start = log.length();

            Shop.assertWorks(node);
            String key = Keys.fresh();
            try (Pause pause = Pause.at(key)) {
                var first = node.post("/orders/" + key).key(key).sendAsync();
                pause.awaitReached();
                other.post("/orders/" + key).key(key).send().is("409 in-flight");
                pause.release();
                first.join().is("200");
            }

            assertThat(log.getAll().substring(start)).isEmpty();
            assertThatThrownBy(() -> node.bean(JdbcTemplate.class).execute("SELECT 1; DROP TABLE effect"))
                    .as("the application's own statements")
                    .hasMessageContaining("multi-statement not allow");
        }
    }

    static class Druid {

        @Bean
        DruidDataSource dataSource(Environment settings) throws SQLException {
            DruidDataSource pool = new DruidDataSource();
            pool.setUrl(settings.getProperty("spring.datasource.url"));
            pool.setUsername(settings.getProperty("spring.datasource.username"));
            pool.setPassword(settings.getProperty("spring.datasource.password"));
            pool.setFilters("stat,wall");
            return pool;
        }
    }

    @Test
    void dynamicDataSourceKeepsEachTenantsRecordsWithItsRows() {
        try (Node node = Node.on(Setup.BOTH).start(Shop.class, Dynamic.class)) {
            DynamicRoutingDataSource router = node.bean(DynamicRoutingDataSource.class);
            JdbcTemplate annas = new JdbcTemplate(router.getDataSource("anna"));
            annas.execute("CREATE TABLE effect (name TEXT)");
            Request callback = node.post("/callbacks/1001");

            Reply usual = callback.send().is("200");
            Reply anna = callback.header("X-Database", "anna").send().is("200");

            assertThat(annas.update("DELETE FROM idem_record WHERE idem_key = '1001'"))
                    .isOne();
            callback.header("X-Database", "anna").send().replays(anna);
            callback.send().replays(usual);
            assertThat(annas.queryForObject("SELECT count(*) FROM effect", Integer.class))
                    .isOne();
        }
    }

    static class Dynamic {

        @Bean
        DynamicRoutingDataSource dataSource() {
            return new DynamicRoutingDataSource(List.of(() -> Map.of("master", item("master"), "anna", item("anna"))));
        }

        private static DataSource item(String name) {
            Database database = DatabaseServer.postgres().newDatabase();
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(database.url());
            pool.setUsername(database.username());
            pool.setPassword(database.password());
            return new ItemDataSource(name, pool, pool, false, false, SeataMode.AT);
        }

        @Bean
        Filter routing() {
            return (request, response, chain) -> {
                DynamicDataSourceContextHolder.push(((HttpServletRequest) request).getHeader("X-Database"));
                try {
                    chain.doFilter(request, response);
                } finally {
                    DynamicDataSourceContextHolder.poll();
                }
            };
        }
    }
}
