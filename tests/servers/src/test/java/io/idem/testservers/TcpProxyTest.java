package io.idem.testservers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TcpProxyTest {

    private final RedisServer redis = RedisServer.shared();
    private final TcpProxy proxy = TcpProxy.to(redis.host(), redis.port());
    private final String key = UUID.randomUUID().toString();
    private RedisClient client;

    @BeforeEach
    void connect() throws IOException {
        client = new RedisClient(proxy.host(), proxy.port());
        assertThat(client.call("PING")).isEqualTo("+PONG");
    }

    @AfterEach
    void close() throws IOException {
        client.close();
        proxy.close();
    }

    @Test
    void aCutEndsOpenConnectionsOnly() throws IOException {
        proxy.cut();
        assertThat(client.read(10_000)).isNull();
        assertThat(onNewConnection("PING")).isEqualTo("PONG");
    }

    @Test
    void refusingStopsNewConnectionsOnly() throws IOException {
        proxy.refuse();
        assertThatThrownBy(() -> onNewConnection("PING")).isInstanceOf(ConnectException.class);
        assertThat(client.call("PING")).isEqualTo("+PONG");
        proxy.accept();
        assertThat(onNewConnection("PING")).isEqualTo("PONG");
    }

    @Test
    void heldRequestsArriveOnResume() throws IOException {
        proxy.hold();
        client.send("INCR " + key + "\r\n");
        assertThatThrownBy(() -> client.read(200)).isInstanceOf(SocketTimeoutException.class);
        assertThat(redis.command("GET", key)).isEqualTo("(nil)");
        proxy.resume();
        assertThat(client.read(10_000)).isEqualTo(":1");
    }

    @Test
    void repliesComeLate() throws IOException {
        proxy.delayReplies(Duration.ofMillis(200));
        long start = System.nanoTime();
        assertThat(client.call("PING")).isEqualTo("+PONG");
        assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(200));
    }

    @Test
    void aReplyIsDroppedOnceAfterTheServerActed() throws IOException {
        Trigger trigger = proxy.dropReplyTo("INCR");
        assertThat(client.call("PING")).isEqualTo("+PONG");
        assertThat(trigger.fired()).isFalse();

        assertThat(client.call("INCR " + key)).isNull();
        assertThat(trigger.fired()).isTrue();
        assertThat(onNewConnection("INCR", key)).isEqualTo("2");
    }

    @Test
    void aRequestIsDroppedOnceEvenWhenItsTextComesInPieces() throws IOException {
        Trigger trigger = proxy.dropRequest("INCR");
        client.send("PING\r\nIN");
        assertThat(client.read(10_000)).isEqualTo("+PONG");

        assertThat(client.call("CR " + key)).isNull();
        trigger.await();
        assertThat(onNewConnection("INCR", key)).isEqualTo("1");
    }

    private String onNewConnection(String... command) throws IOException {
        return RedisCommand.run(proxy.host(), proxy.port(), command);
    }
}
