package io.idem.testservers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.SocketTimeoutException;
import org.junit.jupiter.api.Test;

class RedisServerTest {

    @Test
    void repliesComeBackAsText() {
        RedisServer redis = RedisServer.shared();
        assertThat(redis.command("RPUSH", "list", "a b", "é")).isEqualTo("2");
        assertThat(redis.command("LRANGE", "list", "0", "-1")).isEqualTo("a b\né");
        assertThat(redis.command("GET", "missing")).isEqualTo("(nil)");
        assertThatThrownBy(() -> redis.command("GET", "list")).hasMessageContaining("WRONGTYPE");
    }

    @Test
    void aRestartKeepsThePortAndLosesTheData() {
        try (RedisServer redis = RedisServer.start()) {
            int port = redis.port();
            redis.command("SET", "key", "value");
            redis.stop();
            assertThatThrownBy(() -> redis.command("PING")).hasCauseInstanceOf(IOException.class);

            redis.restart();
            assertThat(redis.port()).isEqualTo(port);
            assertThat(redis.command("GET", "key")).isEqualTo("(nil)");
        }
    }

    @Test
    void aRestartKeepsWhatWasSaved() {
        try (RedisServer redis = RedisServer.start("--appendonly", "yes", "--appendfsync", "always")) {
            redis.command("SET", "key", "value");
            redis.restart();
            assertThat(redis.command("GET", "key")).isEqualTo("value");
        }
    }

    @Test
    void aFrozenServerAnswersOnceThawed() throws IOException {
        try (RedisServer redis = RedisServer.start();
                RedisClient client = new RedisClient(redis.host(), redis.port())) {
            redis.freeze();
            client.send("PING\r\n");
            assertThatThrownBy(() -> client.read(200)).isInstanceOf(SocketTimeoutException.class);
            redis.thaw();
            assertThat(client.read(10_000)).isEqualTo("+PONG");
        }
    }

    @Test
    void noTestCanStopTheSharedServer() {
        assertThatThrownBy(RedisServer.shared()::stop).hasMessageContaining("RedisServer.start()");
        RedisServer.shared().close();
        assertThat(RedisServer.shared().command("PING")).isEqualTo("PONG");
    }
}
