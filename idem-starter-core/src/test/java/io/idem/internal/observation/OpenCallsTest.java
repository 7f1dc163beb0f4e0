package io.idem.internal.observation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.BDDMockito.given;
import static org.mockito.Mockito.mock;

import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecords;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class OpenCallsTest {

    @Test
    void theLastCountIsShownWhileASlowOneIsUnderWay() {
        Semaphore counts = new Semaphore(0);
        IdempotencyRecords records = mock();
        given(records.listInDoubt(anyInt())).willAnswer(call -> {
            counts.acquire();
            return List.of(openFor(5), openFor(3600), openFor(60));
        });
        OpenCalls gauge = new OpenCalls(OpenRecords.of(records));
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
