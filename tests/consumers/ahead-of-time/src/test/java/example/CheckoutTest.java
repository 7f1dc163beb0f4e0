package example;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.testservers.ChildJvm;
import io.idem.testservers.Ports;
import io.idem.testservers.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.web.client.RestClient;

class CheckoutTest {

    @Test
    void runsFromTheGeneratedCode() {
        int port = Ports.free();
        List<String> arguments = List.of(
                "--server.port=" + port,
                "--server.address=127.0.0.1",
                "--spring.data.redis.host=" + RedisServer.shared().host(),
                "--spring.data.redis.port=" + RedisServer.shared().port());
        try (ChildJvm application = ChildJvm.start(Checkout.class, List.of("-Dspring.aot.enabled=true"), arguments)) {
            application.awaitLine("Started Checkout", Duration.ofMinutes(2));
            assertThat(application.output()).contains("Starting AOT-processed");
            RestClient client = RestClient.create("http://127.0.0.1:" + port);
            String token = token(client);
            String first = checkout(client, token);

            assertThat(checkout(client, token)).isEqualTo(first);
            assertThat(checkout(client, token(client))).isNotEqualTo(first).startsWith(first.substring(0, 36));
        }
    }

    @Test
    void theHintsNameWhatIdemReadsByNameOrReflection() throws IOException {
        StringBuilder hints = new StringBuilder();
        try (Stream<Path> files = Files.walk(Path.of("target/classes/META-INF/native-image"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                hints.append(Files.readString(file));
            }
        }
        assertThat(hints.toString())
                .contains("io.idem.messages", ".lua", "example.Checkout$Charge", "servlet.TokenEndpoint");
    }

    private static String token(RestClient client) {
        return client.post()
                .uri("/idem/tokens/checkout")
                .retrieve()
                .body(String.class)
                .split("\"", -1)[3];
    }

    private static String checkout(RestClient client, String token) {
        return client.post()
                .uri("/checkout")
                .header("Idempotency-Key", token)
                .retrieve()
                .body(String.class);
    }
}
