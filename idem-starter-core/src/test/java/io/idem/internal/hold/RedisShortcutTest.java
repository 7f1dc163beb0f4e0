package io.idem.internal.hold;

import static org.mockito.ArgumentMatchers.any;
import static org.mockito.ArgumentMatchers.eq;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.never;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import io.idem.internal.store.Backlog;
import io.idem.internal.store.RecordCache;
import io.idem.internal.store.Rehearsal;
import io.idem.spi.Claim;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A quick call does not wait for its copy, so it cannot know whether that copy has replaced its claim in Redis. */
class RedisShortcutTest {

    private final RecordCache redis = mock(RecordCache.class);
    private final ManualTimers timers = new ManualTimers();
    private final Claim claim = Rehearsal.claim();
    private final RedisShortcut shortcut =
            new RedisShortcut(redis, new Upkeep(Duration.ofSeconds(10), new Backlog(), timers), claim, claim.id());

    @BeforeEach
    void sendTheCopy() {
        when(redis.isAvailable()).thenReturn(true);
        when(redis.copyTtl()).thenReturn(Duration.ofHours(1));
        shortcut.screen();
        shortcut.copy(claim, null);
        verify(redis).sendCopy(any(), eq(null));
    }

    @Test
    void aQuickCallLeavesItsClaimToTheCopy() {
        shortcut.leave();

        verify(redis, never()).release(any(), any());
    }

    @Test
    void aCallThatTurnsSlowMeanwhileReleasesItsClaimWhichWouldStopRepeats() {
        timers.letPass(Duration.ofSeconds(1));

        shortcut.leave();

        verify(redis).release(claim.id(), claim.owner());
    }

    private static final class ManualTimers implements Timers {

        private final List<Runnable> tasks = new ArrayList<>();
        private long now;

        void letPass(Duration time) {
            now += time.toNanos();
            tasks.forEach(Runnable::run);
        }

        @Override
        public long nanoTime() {
            return now;
        }

        @Override
        public void repeat(Duration pause, Runnable task) {
            tasks.add(task);
        }

        @Override
        public Executor renewers() {
            return Runnable::run;
        }

        @Override
        public Executor retriers() {
            return Runnable::run;
        }

        @Override
        public void close() {}
    }
}
