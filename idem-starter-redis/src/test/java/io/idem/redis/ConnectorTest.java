package io.idem.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.mockito.Mockito.mock;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

class ConnectorTest {

    /** As behind a frozen Sentinel, which a client gives up on only after its own time-out. */
    @Test
    void aLinkIsUsedEvenIfEveryTryOutlastsItsPatience() {
        Link link = mock();
        AtomicInteger tries = new AtomicInteger();
        Supplier<Link> opener = () -> {
            if (tries.incrementAndGet() == 1) {
                throw new IllegalStateException("Not yet");
            }
            int own = tries.get();
            await().atMost(Duration.ofMinutes(1)).until(() -> tries.get() > own);
            return link;
        };
        Inspection lenient = new Inspection(
                false,
                new RedisStoreProperties(true, "idem:", "1h", null, false, true),
                new Replication(),
                new LettuceConnectionFactory());

        try (Connector connector = new Connector(opener, lenient, Duration.ofSeconds(1))) {
            assertThat(connector.start()).hasMessage("Not yet");

            await().atMost(Duration.ofMinutes(1)).until(connector::isConnected);
            assertThat(connector.link()).isSameAs(link);
        }
    }
}
