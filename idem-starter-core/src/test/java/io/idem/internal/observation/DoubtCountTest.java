package io.idem.internal.observation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.mockito.ArgumentMatchers.anyInt;
import static org.mockito.BDDMockito.given;
import static org.mockito.Mockito.mock;

import io.idem.IdempotencyRecords;
import java.util.Collections;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

class DoubtCountTest {

    @Test
    void theLastCountIsShownWhileASlowOneIsUnderWay() {
        Semaphore counts = new Semaphore(0);
        IdempotencyRecords records = mock();
        given(records.listInDoubt(anyInt())).willAnswer(call -> {
            counts.acquire();
            return Collections.nCopies(3, null);
        });
        DoubtCount gauge = new DoubtCount(records);
        assertThat(gauge.get().doubleValue()).isNaN();

        counts.release();

        await().until(() -> gauge.get().doubleValue() == 3);
        assertThat(gauge.get()).isEqualTo(3.0);
        assertThat(counts.hasQueuedThreads()).isTrue();
        counts.release();
    }
}
