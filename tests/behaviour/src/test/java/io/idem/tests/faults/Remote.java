package io.idem.tests.faults;

import io.idem.tests.bank.Rig;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.testservers.ChildJvm;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** The bank in a JVM of its own. */
record Remote(ChildJvm jvm, int port) implements AutoCloseable {

    private static final String READY = "Listening on ";
    private static final List<String> SMALL = List.of("-Xmx128m", "-XX:+UseSerialGC");

    static Remote start(Map<String, String> properties) {
        return of(ChildJvm.start(Main.class, SMALL, arguments(properties)));
    }

    static Remote startElsewhere(Map<String, String> properties, Duration clockOffset, String zone) {
        List<String> options = Stream.concat(SMALL.stream(), Stream.of("-Duser.timezone=" + zone))
                .toList();
        return of(ChildJvm.startWithClockOffBy(clockOffset, Main.class, options, arguments(properties)));
    }

    private static Remote of(ChildJvm jvm) {
        return new Remote(jvm, Integer.parseInt(jvm.awaitLine(READY).substring(READY.length())));
    }

    private static List<String> arguments(Map<String, String> properties) {
        return properties.entrySet().stream()
                .flatMap(entry -> Stream.of(entry.getKey(), entry.getValue()))
                .toList();
    }

    Request post(String path, String key) {
        return Request.post(port, path).key(key);
    }

    String ask(String path) {
        return Request.post(port, path).send().is("200").text();
    }

    /** Sends a request, and returns when it has reached the point. */
    CompletableFuture<Reply> sendUntil(String point, String path, String key) {
        ask("/pauses/" + point);
        CompletableFuture<Reply> reply = post(path, key).sendAsync();
        ask("/pauses/" + point + "/reached");
        return reply;
    }

    void release(String point) {
        ask("/pauses/" + point + "/release");
    }

    @Override
    public void close() {
        jvm.close();
    }

    @RestController
    static class Main {
        private final Map<String, Pause> pauses = new ConcurrentHashMap<>();

        public static void main(String[] arguments) {
            Node.Builder node = Node.on(Map.of("server.shutdown", "graceful"));
            for (int i = 0; i < arguments.length; i += 2) {
                node.with(arguments[i], arguments[i + 1]);
            }
            Rig rig = Rig.start(node, Main.class);
            Runtime.getRuntime().addShutdownHook(new Thread(rig::close));
            System.out.println(READY + rig.node().port());
        }

        @PostMapping("/pauses/{point}")
        void pause(@PathVariable String point) {
            pauses.put(point, Pause.at(point));
        }

        @PostMapping("/pauses/{point}/reached")
        void reached(@PathVariable String point) {
            pauses.get(point).awaitReached();
        }

        @PostMapping("/pauses/{point}/release")
        void release(@PathVariable String point) {
            pauses.get(point).release();
        }

        @PostMapping("/clock")
        long clock() {
            return System.currentTimeMillis();
        }
    }
}
