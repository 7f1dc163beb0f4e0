package io.idem.tests.scale;

import io.idem.tests.faults.RedisOutageContract;
import org.junit.jupiter.api.Nested;

class OtherClientsOutageTest {

    @Nested
    class Jedis extends RedisOutageContract {
        Jedis() {
            super(RedisClient.JEDIS.properties());
        }
    }

    @Nested
    class Redisson extends RedisOutageContract {
        Redisson() {
            super(RedisClient.REDISSON.properties());
        }
    }
}
