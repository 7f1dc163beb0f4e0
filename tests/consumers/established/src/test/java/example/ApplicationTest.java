package example;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import io.idem.testservers.Database;
import io.idem.testservers.DatabaseServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.io.ClassPathResource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.client.RestClient;

class ApplicationTest {

    @TempDir
    Path migrations;

    @ParameterizedTest
    @ValueSource(strings = {"postgresql", "mysql", "h2"})
    void onATableFromFlywayJpaAndMyBatisCommitWithTheRecordOrNotAtAll(String dialect) throws IOException {
        try (ConfigurableApplicationContext shop = start(dialect)) {
            String key = UUID.randomUUID().toString();
            assertThat(buy(shop, key, true)).startsWith("503");
            String first = buy(shop, key, false);

            assertThat(buy(shop, key, false)).startsWith("200").isEqualTo(first);
            JdbcTemplate jdbc = shop.getBean(JdbcTemplate.class);
            assertThat(jdbc.queryForObject("SELECT amount FROM stock", Integer.class))
                    .isEqualTo(9);
            // The answer was rendered inside the transaction, and still shows the version that was committed.
            assertThat(first)
                    .contains("\"version\":" + jdbc.queryForObject("SELECT version FROM purchase", Integer.class));
        }
    }

    @Test
    void openApiShowsTheHeaderAndTheRefusalsOnGuardedOperationsOnly() throws IOException {
        try (ConfigurableApplicationContext shop = start("h2")) {
            DocumentContext api = JsonPath.parse(
                    client(shop).get().uri("/v3/api-docs").retrieve().body(String.class));

            assertThat(api.<List<Boolean>>read(
                            "$.paths./purchases.post.parameters[?(@.name == 'Idempotency-Key')].required"))
                    .containsExactly(true);
            assertThat(api.<String>read("$.paths./purchases.post.responses.422.description"))
                    .contains("key-reused");
            assertThat(
                            api.<String>read(
                                    "$.paths./purchases.post.responses.409.content.application/problem+json.schema.properties.code.type"))
                    .isEqualTo("string");
            assertThat(api.<Object>read("$.paths./checkout.post").toString())
                    .contains("token-invalid", "resource-busy");
            assertThat(api.<String>read("$.paths./gateway/orders.post.parameters[0].name"))
                    .isEqualTo("X-Request-Id");
            assertThat(api.<Object>read("$.paths./plain.post").toString()).doesNotContain("409", "header");
        }
    }

    private ConfigurableApplicationContext start(String dialect) throws IOException {
        Files.write(
                migrations.resolve("V2__idem_record.sql"),
                new ClassPathResource("io/idem/jdbc/schema-" + dialect + ".sql").getContentAsByteArray());
        Database database =
                switch (dialect) {
                    case "postgresql" -> DatabaseServer.postgres().newDatabase();
                    case "mysql" -> DatabaseServer.mariadb().newDatabase();
                    default -> Database.h2();
                };
        return new SpringApplicationBuilder(Application.class)
                .properties(new HashMap<>(database.properties()))
                .properties(
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "idem.jdbc.initialize-schema=never",
                        "spring.flyway.locations=classpath:db/migration,filesystem:" + migrations)
                .run();
    }

    private static String buy(ConfigurableApplicationContext shop, String key, boolean busy) {
        return client(shop)
                .post()
                .uri("/purchases?sku=tea&busy=" + busy)
                .header("Idempotency-Key", key)
                .exchange(
                        (request, response) -> response.getStatusCode().value() + " " + response.bodyTo(String.class));
    }

    private static RestClient client(ConfigurableApplicationContext shop) {
        return RestClient.create("http://127.0.0.1:" + shop.getEnvironment().getProperty("local.server.port"));
    }
}
