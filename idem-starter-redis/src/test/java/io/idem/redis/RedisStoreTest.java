package io.idem.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import io.idem.test.SearchContract;
import io.idem.test.StoreContract;
import io.idem.test.TokenContract;
import io.idem.testservers.RedisServer;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RedisStoreTest implements StoreContract, SearchContract, TokenContract {

    @EnableAutoConfiguration
    static class Application {}

    private final ConfigurableApplicationContext context = new SpringApplicationBuilder(Application.class)
            .properties(Map.<String, Object>copyOf(RedisServer.shared().properties()))
            .properties("idem.redis.timeout=30s")
            .run();

    @AfterAll
    void stop() {
        context.close();
    }

    @Override
    public RedisStore store() {
        return context.getBean(RedisStore.class);
    }

    @Test
    void aCopyLivesNoLongerThanItsRetentionFromTheClaimAndCanBeEvicted() {
        Bytes id = Bytes.of(new byte[32]);
        Duration hour = Duration.ofHours(1);
        Claim claim = new Claim(id, UUID.randomUUID(), id, id, new Label("tests", "pay", "key", "", ""), hour, hour);
        store().claim(claim);
        await().until(
                        () -> store().find(id).orElseThrow(),
                        record -> record.readAt().isAfter(record.createdAt().plusMillis(200)));

        store().keepCopy(claim, id);

        StoredRecord copy = store().find(id).orElseThrow();
        assertThat(copy.result()).isEqualTo(id);
        assertThat(copy.expiresAt()).isBefore(copy.leaseUntil().plus(hour).minusMillis(100));
        store().evict(id);
        assertThat(store().find(id)).isEmpty();
    }
}
