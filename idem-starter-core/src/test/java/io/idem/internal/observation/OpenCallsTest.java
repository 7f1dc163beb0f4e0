package io.idem.internal.observation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.BDDMockito.given;
import static org.mockito.Mockito.mock;

import io.idem.IdempotencyRecord;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OpenCallsTest {

    @Test
    void theLastCountIsShownWhileASlowOneIsUnderWay() {
        Semaphore counts = new Semaphore(0);
        OpenRecords records = mock();
        given(records.listOpen(anyInt())).willAnswer(call -> {
            counts.acquire();
            return Stream.of(5, 3600, 60)
                    .map(age -> new OpenRecords.Open(openFor(age), false))
                    .toList();
        });
        OpenCalls gauge = new OpenCalls(records);
        assertThat(gauge.census().count()).isNaN();

        counts.release();

        await().until(() -> gauge.census().count() == 3);
        await().until(() -> gauge.census().count() == 3 && counts.hasQueuedThreads());
        assertThat(gauge.census().secondsOfOldest()).isBetween(3600.0, 3660.0);
        counts.release();
    }

    private static IdempotencyRecord openFor(int seconds) {
        Instant created = Instant.now().minusSeconds(seconds);
        return new IdempotencyRecord(
                "",
                "",
                "",
                "",
                IdempotencyRecord.State.UNFINISHED,
                "",
                created,
                created,
                Instant.MAX,
                List.of(),
                List.of());
    }
}
