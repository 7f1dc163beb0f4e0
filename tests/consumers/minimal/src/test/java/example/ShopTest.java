package example;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;

class ShopTest {

    @Test
    void runsOncePerKey() throws Exception {
        try (ConfigurableApplicationContext shop =
                SpringApplication.run(Shop.class, "--server.port=0", "--server.address=127.0.0.1")) {
            URI orders = URI.create(
                    "http://127.0.0.1:" + shop.getEnvironment().getProperty("local.server.port") + "/orders");
            UUID key = UUID.randomUUID();
            String first = post(orders, key, "{\"sku\":\"a\",\"quantity\":1}");

            assertThat(first).startsWith("200 {");
            assertThat(post(orders, key, "{ \"quantity\": 1, \"sku\": \"a\" }")).isEqualTo(first);
            assertThat(post(orders, key, "{\"sku\":\"a\",\"quantity\":2}"))
                    .startsWith("422")
                    .contains("key-reused");
            assertThat(post(orders, UUID.randomUUID(), "{\"sku\":\"a\",\"quantity\":1}"))
                    .startsWith("200 {")
                    .isNotEqualTo(first);
        }
    }

    private static String post(URI uri, UUID key, String json) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(uri)
                .headers("Idempotency-Key", key.toString(), "Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(json))
                .build();
        HttpResponse<String> response = HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
        return response.statusCode() + " " + response.body();
    }
}
