package io.idem.tests.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.Idempotent;
import io.idem.tests.bank.Rig;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.testservers.ChildJvm;
import io.idem.testservers.ChildNodes;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** The bank in a JVM of its own. */
public record Remote(ChildJvm jvm, int port) implements AutoCloseable {

    private static final List<String> SMALL = List.of("-Xmx192m", "-XX:+UseSerialGC");

    public static Remote start(Map<String, String> properties, Class<?>... more) {
        return of(ChildJvm.start(Main.class, SMALL, ChildNodes.argumentsFor(withSources(properties, more))));
    }

    private static Map<String, String> withSources(Map<String, String> properties, Class<?>... more) {
        Map<String, String> all = new HashMap<>(properties);
        all.put("spring.main.sources", Stream.of(more).map(Class::getName).collect(Collectors.joining(",")));
        return all;
    }

    /** The same application on the starters as an earlier release built them. */
    public static Remote startReleased(String version, Map<String, String> settings, Class<?>... more)
            throws IOException {
        Map<String, String> properties = withSources(settings, more);
        String classPath = Stream.concat(releasedJars(version), classPathWithoutStarters())
                .collect(Collectors.joining(File.pathSeparator));
        return of(
                ChildJvm.start(Main.class, List.of("-Xmx128m", "-cp", classPath), ChildNodes.argumentsFor(properties)));
    }

    /** The release's starters for blocking applications, since these tests have no R2DBC. */
    public static Stream<String> releasedJars(String version) throws IOException {
        Process build = new ProcessBuilder("../../scripts/released", version)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String folder = new String(build.getInputStream().readAllBytes(), UTF_8).strip();
        assertThat(folder).as("the folder from scripts/released").isNotEmpty();
        return Stream.of(new File(folder).listFiles())
                .map(File::getPath)
                .filter(jar -> !jar.contains("idem-starter-r2dbc"));
    }

    public static Stream<String> classPathWithoutStarters() {
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .filter(entry -> !entry.contains("idem-starter-"));
    }

    static Remote startElsewhere(Map<String, String> properties, Duration clockOffset, String zone) {
        List<String> options = Stream.concat(SMALL.stream(), Stream.of("-Duser.timezone=" + zone))
                .toList();
        return of(ChildJvm.startWithClockOffBy(clockOffset, Main.class, options, ChildNodes.argumentsFor(properties)));
    }

    private static Remote of(ChildJvm jvm) {
        return new Remote(jvm, ChildNodes.awaitPort(jvm));
    }

    public Request post(String path, String key) {
        return Request.post(port, path).key(key);
    }

    public String ask(String path) {
        return Request.post(port, path).send().is("200").text();
    }

    /** Sends a request, and returns when it has reached the point. */
    public CompletableFuture<Reply> sendUntil(String point, String path, String key) {
        ask("/pauses/" + point);
        CompletableFuture<Reply> reply = post(path, key).sendAsync();
        ask("/pauses/" + point + "/reached");
        return reply;
    }

    public void release(String point) {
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
            Node.Builder node = Node.on(Map.of("server.shutdown", "graceful")).with(ChildNodes.settingsIn(arguments));
            Rig rig = Rig.start(node, Main.class);
            Runtime.getRuntime().addShutdownHook(new Thread(rig::close));
            ChildNodes.announce(rig.node());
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

        @PostMapping("/version")
        String version() {
            return String.valueOf(Idempotent.class.getPackage().getImplementationVersion());
        }

        @PostMapping("/clock")
        long clock() {
            return System.currentTimeMillis();
        }
    }
}
