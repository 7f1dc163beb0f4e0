package io.idem.tests.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.Idempotent;
import io.idem.tests.bank.Rig;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Heavy;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.idem.tests.support.Threads;
import io.idem.testservers.ChildJvm;
import io.idem.testservers.ChildNodes;
import io.idem.testservers.Ports;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;

/** Many large requests or results at once, in a JVM with a 256 MB heap that exits if it runs out. */
@Heavy
class CrowdsTest {

    private static final int port = Ports.free();
    private static final byte[] MEGABYTE = new byte[1 << 20];
    private static ChildJvm application;

    @BeforeAll
    static void start() {
        Map<String, String> settings = new HashMap<>(Setup.BOTH.fresh());
        settings.put("server.port", String.valueOf(port));
        application = ChildJvm.start(
                Application.class,
                List.of("-Xmx256m", "-XX:+ExitOnOutOfMemoryError"),
                ChildNodes.argumentsFor(settings));
        ChildNodes.awaitPort(application);
    }

    @AfterAll
    static void stop() {
        application.close();
    }

    @Test
    void fiftyBodiesOfTheLargestSize() {
        byte[] json = ("{\"sku\":\"mug\",\"lines\":[" + ("\"" + "x".repeat(997) + "\",").repeat(10_400) + "1]}")
                .getBytes(UTF_8);

        assertThat(Threads.together(
                        50,
                        i -> post("/order")
                                .chunked("application/json", json)
                                .send()
                                .summary()))
                .containsOnly("200");
    }

    @Test
    void fiftyUploadsThatNeverFinish() throws IOException {
        List<Socket> uploads = new ArrayList<>();
        try {
            for (int i = 0; i < 50; i++) {
                Socket client = new Socket(InetAddress.getLoopbackAddress(), port);
                uploads.add(client);
                client.getOutputStream()
                        .write(head("/order", "Content-Type: application/json\r\nContent-Length: 10000000"));
                for (int megabytes = 0; megabytes < 9; megabytes++) {
                    client.getOutputStream().write(MEGABYTE);
                }
            }
            post("/order").json("{}").send().is("200");
        } finally {
            for (Socket upload : uploads) {
                upload.close();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"/statement", "/statement-in-transaction"})
    void twoHundredResultsOfTheLargestSizeAndTheirReplays(String path) {
        List<Request> requests = Stream.generate(() -> post(path)).limit(200).toList();

        assertThat(Threads.together(200, i -> requests.get(i).send().summary())).containsOnly("200");
        assertThat(Threads.together(200, i -> Rig.settled(requests.get(i)).summary()))
                .containsOnly("200 replay");
    }

    @Test
    void aStreamEndsWhenItsClientLeavesAndDoesNotRunAgain() throws IOException {
        String key = Keys.fresh();
        try (Socket client = new Socket(InetAddress.getLoopbackAddress(), port)) {
            client.getOutputStream().write(head("/endless", key, "Content-Length: 0"));
            assertThat(client.getInputStream().readNBytes(2 << 20)).hasSize(2 << 20);
        }

        application.awaitLine("the stream has ended");
        Rig.settled(Request.post(port, "/endless").key(key)).is("409 outcome-unknown");
    }

    @Test
    void temporaryFilesHaveALimitAndTheirRoomComesBack() {
        try (Node node =
                Node.on(Setup.H2).with("idem.http.max-spill-size", "3MB").start(Application.class)) {
            assertThat(node.post("/endless-in-transaction")
                            .key(Keys.fresh())
                            .send()
                            .status())
                    .isEqualTo(500);
            assertThat(node.effects("endless")).isZero();

            Function<Integer, Reply> order = megabytes -> node.post("/order")
                    .key(Keys.fresh())
                    .json("{\"note\":\"" + "x".repeat(megabytes << 20) + "\"}")
                    .send();
            order.apply(4).is("503 store-unavailable");
            order.apply(2).is("200");
            order.apply(2).is("200");
        }
    }

    private static Request post(String path) {
        return Request.post(port, path).key(Keys.fresh());
    }

    private static byte[] head(String path, String more) {
        return head(path, Keys.fresh(), more);
    }

    private static byte[] head(String path, String key, String more) {
        return "POST %s HTTP/1.1\r\nHost: localhost\r\nIdempotency-Key: %s\r\n%s\r\n\r\n"
                .formatted(path, key, more)
                .getBytes(UTF_8);
    }

    record Order(String sku) {}

    @RestController
    public static class Application {

        @Autowired
        private Effects effects;

        public static void main(String[] arguments) {
            ChildNodes.announce(Node.on(ChildNodes.settingsIn(arguments)).start(Application.class));
        }

        @PostMapping("/order")
        @Idempotent
        String order(@RequestBody Order order) {
            return Keys.fresh();
        }

        @PostMapping("/statement")
        @Idempotent
        byte[] statement() {
            return MEGABYTE;
        }

        @PostMapping("/statement-in-transaction")
        @Idempotent
        @Transactional
        byte[] statementInTransaction() {
            return MEGABYTE;
        }

        @PostMapping("/endless")
        @Idempotent
        StreamingResponseBody endless() {
            return out -> {
                try {
                    while (true) {
                        out.write(MEGABYTE, 0, 1000);
                    }
                } finally {
                    System.out.println("the stream has ended");
                }
            };
        }

        @PostMapping("/endless-in-transaction")
        @Idempotent
        @Transactional(rollbackFor = IOException.class)
        void endlessInTransaction(OutputStream out) throws IOException {
            effects.add("endless");
            while (true) {
                out.write(MEGABYTE);
            }
        }
    }
}
