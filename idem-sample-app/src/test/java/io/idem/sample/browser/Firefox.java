package io.idem.sample.browser;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.idem.sample.support.Patience;
import io.idem.testservers.Chromium;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/** Headless Firefox, driven over its own WebDriver BiDi socket, since Debian has no geckodriver. */
final class Firefox implements AutoCloseable {

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final String LISTENING = "WebDriver BiDi listening on ";

    private final Path profile = Files.createTempDirectory("idem-firefox");
    private final BlockingQueue<String> replies = new LinkedBlockingQueue<>();
    private final Process process;
    private final WebSocket socket;
    private final String tab;
    private int commands;

    Firefox() throws IOException {
        // The tests' pages are at a loopback address, so it needs no names, and reaches nobody else.
        Files.writeString(profile.resolve("user.js"), "user_pref('network.dns.disabled', true);");
        Path log = profile.resolve("output.log");
        ProcessBuilder start = new ProcessBuilder(
                        Chromium.onPath("firefox-esr", "firefox").toString(),
                        "--headless",
                        "--no-remote",
                        "--profile",
                        profile.toString(),
                        "--remote-debugging-port",
                        "0",
                        "about:blank")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        start.environment().put("HOME", profile.toString());
        process = start.start();
        try {
            Patience.eventually(() -> assertThat(log).content().containsPattern(LISTENING + ".*\n"));
            String address = Files.readString(log).replaceAll("(?s).*" + LISTENING + "(\\S+).*", "$1");
            socket = HttpClient.newHttpClient()
                    .newWebSocketBuilder()
                    .buildAsync(URI.create(address + "/session"), new Listener())
                    .join();
            send("session.new", Map.of("capabilities", Map.of()));
            tab = send("browsingContext.create", Map.of("type", "tab"))
                    .path("context")
                    .asText();
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    void open(String url) {
        send("browsingContext.navigate", Map.of("context", tab, "url", url, "wait", "complete"));
    }

    /** Runs the body of an async function in the page, and returns its result as text. */
    String run(String script) {
        JsonNode outcome = send(
                "script.evaluate",
                Map.of(
                        "expression",
                        "(async () => {" + script + "})().then(String)",
                        "target",
                        Map.of("context", tab),
                        "awaitPromise",
                        true));
        assertThat(outcome.path("type").asText()).as(outcome.toString()).isEqualTo("success");
        return outcome.at("/result/value").asText();
    }

    /** Clicks near the top left corner of the page. */
    void click() {
        List<?> steps = List.of(
                Map.of("type", "pointerMove", "x", 20, "y", 18),
                Map.of("type", "pointerDown", "button", 0),
                Map.of("type", "pointerUp", "button", 0));
        send(
                "input.performActions",
                Map.of("context", tab, "actions", List.of(Map.of("type", "pointer", "id", "mouse", "actions", steps))));
    }

    private JsonNode send(String method, Map<String, ?> parameters) {
        try {
            socket.sendText(
                            JSON.writeValueAsString(Map.of("id", ++commands, "method", method, "params", parameters)),
                            true)
                    .join();
            JsonNode reply =
                    JSON.readTree(Objects.requireNonNull(replies.poll(90, TimeUnit.SECONDS), "No reply to " + method));
            if (!reply.has("result")) {
                throw new IllegalStateException(method + ": " + reply);
            }
            return reply.get("result");
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private final class Listener implements WebSocket.Listener {

        private final StringBuilder text = new StringBuilder();

        @Override
        public CompletionStage<?> onText(WebSocket from, CharSequence part, boolean last) {
            text.append(part);
            if (last) {
                replies.add(text.toString());
                text.setLength(0);
            }
            return WebSocket.Listener.super.onText(from, part, last);
        }
    }

    @Override
    public void close() throws IOException {
        List<ProcessHandle> all = Stream.concat(Stream.of(process.toHandle()), process.descendants())
                .toList();
        all.forEach(ProcessHandle::destroyForcibly);
        process.onExit().join();
        Patience.eventually(() -> FileSystemUtils.deleteRecursively(profile));
    }
}
