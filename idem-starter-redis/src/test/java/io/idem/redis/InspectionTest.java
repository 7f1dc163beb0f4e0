package io.idem.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.mockito.BDDMockito.given;
import static org.mockito.Mockito.mock;

import io.idem.IdempotencySetupException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** What hosted servers answer to INFO. */
class InspectionTest {

    @ParameterizedTest
    @CsvSource({
        "used_memory:1, does not say whether it evicts",
        "maxmemory_policy:volatile-lru, may evict",
        "maxmemory:100|maxmemory_policy:allkeys-lfu, may evict",
        "maxmemory:0|maxmemory_policy:allkeys-lfu,",
        "maxmemory_policy:noeviction,"
    })
    void aServerMustSayThatItKeepsItsKeys(String info, String problem) {
        Link.Master master = mock();
        given(master.info()).willReturn(info.replace("|", "\r\n") + "\r\n");
        Link link = mock();
        given(link.masters()).willReturn(List.of(master));

        Throwable refusal = catchThrowable(() -> new Inspection(
                        true,
                        new RedisStoreProperties(true, "idem:", "1h", null, false, true),
                        new Replication(),
                        new LettuceConnectionFactory())
                .check(link));

        if (problem == null) {
            assertThat(refusal).isNull();
        } else {
            assertThat(refusal).isInstanceOf(IdempotencySetupException.class).hasMessageContaining(problem);
        }
        new Inspection(
                        true,
                        new RedisStoreProperties(true, "idem:", "1h", null, true, true),
                        new Replication(),
                        new LettuceConnectionFactory())
                .check(link);
    }
}
