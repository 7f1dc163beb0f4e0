package io.idem.tests.reactive;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufAllocator;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

class StrictTest {

    @Test
    void itNoticesABlockedEventLoop() {
        Mono.fromRunnable(() -> LockSupport.parkNanos(1))
                .subscribeOn(Schedulers.parallel())
                .block();

        assertThat(Strict.takeBlockings()).hasSize(1);
    }

    @Test
    void itNoticesALeakedBuffer() throws InterruptedException {
        ByteBufAllocator.DEFAULT.buffer().writeByte(1);

        assertThat(Strict.takeLeaks()).hasSize(1);
    }
}
