package io.idem.tests.scale;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.IdempotencyException.InFlight;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.tests.support.Node;
import io.idem.tests.support.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Clients that send new keys and repeat recent ones, to several nodes. Any refusal but {@code in-flight} fails the test,
 * and so do two answers for one key.
 */
final class Load implements AutoCloseable {

    private final List<Node> nodes;
    private final Map<Integer, String> answers = new ConcurrentHashMap<>();
    private final AtomicInteger calls = new AtomicInteger();
    private final List<CompletableFuture<Boolean>> clients;
    private volatile boolean running = true;
    private volatile boolean storeMayBeAway;

    Load(Node... nodes) {
        this.nodes = List.of(nodes);
        clients = IntStream.range(0, 4)
                .mapToObj(each -> Threads.start(this::client))
                .toList();
    }

    void allowOutage() {
        storeMayBeAway = true;
    }

    /** Returns when so many more keys have been answered. */
    void awaitAnswers(int more) {
        int goal = answers.size() + more;
        await().atMost(Duration.ofMinutes(1))
                .failFast(() -> clients.forEach(client -> client.getNow(true)))
                .until(() -> answers.size() >= goal);
    }

    /** Ends the load, repeats every key that was sent, and counts the effects. */
    void assertEachKeyRanOnce() {
        close();
        int keys = newestKey() + 1;
        for (int key = 0; key < keys; key++) {
            int same = key;
            // A claim that Redis kept from before the fault passes with its lease.
            await().atMost(Duration.ofMinutes(1))
                    .pollDelay(Duration.ZERO)
                    .pollInSameThread()
                    .until(() -> send(same));
        }
        assertThat(nodes.get(0).bean(JdbcTemplate.class).queryForList("SELECT name FROM effect", String.class))
                .hasSize(keys)
                .doesNotHaveDuplicates();
    }

    @Override
    public void close() {
        running = false;
        clients.forEach(CompletableFuture::join);
    }

    private boolean client() throws InterruptedException {
        while (running) {
            calls.incrementAndGet();
            send(Math.max(0, newestKey() - ThreadLocalRandom.current().nextInt(4)));
            // Leaves the servers enough of two cores to keep their own time-outs.
            Thread.sleep(5);
        }
        return true;
    }

    private int newestKey() {
        return calls.get() / 4;
    }

    private boolean send(int key) {
        Shop shop = nodes.get(ThreadLocalRandom.current().nextInt(nodes.size())).bean(Shop.class);
        try {
            String answer = key % 2 == 0 ? shop.order("key " + key) : shop.charge("key " + key);
            assertThat(answers.computeIfAbsent(key, first -> answer)).isEqualTo(answer);
            return true;
        } catch (InFlight e) {
            return false;
        } catch (StoreUnavailable e) {
            if (!storeMayBeAway) {
                throw e;
            }
            return false;
        }
    }
}
