package io.idem.internal.hold;

import io.idem.internal.store.RecordCache;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt's use of the Redis before a table. Redis answers repeats and stops concurrent ones; whatever it lets
 * through, the table decides. So no failure of Redis is ever passed on, and no run rests on it.
 *
 * <p>A claim in Redis may outlast its call, for example when the copy was lost. So a claim stops a repeat only once its call
 * has turned out to be slow, and has said so in a note. The table answers the repeats of a quick call.
 */
public final class RedisShortcut {

    private static final Logger log = LoggerFactory.getLogger(RedisShortcut.class);

    private static final Duration SLOW = Duration.ofMillis(100);

    /** The note in a slow call's claim. It is part of the stored format. */
    private static final Bytes STILL_RUNS = Bytes.of(new byte[] {'S'});

    private final RecordCache redis;
    private final Upkeep upkeep;
    private final Claim claim;

    /** Set while the attempt has, or may have, a claim in Redis. */
    private volatile Upkeep.@Nullable Renewal renewal;

    private volatile boolean isSlow;
    private volatile boolean copied;

    /** A quick call does not wait to learn whether its copy has arrived. */
    private volatile boolean copySent;

    public RedisShortcut(RecordCache redis, Upkeep upkeep, Claim claim, Bytes idInRedis) {
        this.redis = redis;
        this.upkeep = upkeep;
        this.claim = new Claim(
                idInRedis,
                claim.owner(),
                claim.fingerprint(),
                claim.audience(),
                claim.label(),
                claim.lease(),
                Duration.ZERO);
    }

    /** Returns the running or done record that Redis knows, or null to say: ask the table. */
    public @Nullable StoredRecord screen() {
        if (!redis.isAvailable()) {
            return null;
        }
        try {
            if (redis.claim(claim) instanceof ClaimResult.Found found) {
                StoredRecord record = found.record();
                return record.isDone() || (record.isRunning() && STILL_RUNS.equals(record.note())) ? record : null;
            }
        } catch (StoreException e) {
            log.debug("Going on without Redis", e);
            if (!e.mayHaveApplied()) {
                return null;
            }
        }
        renewal = upkeep.keepRenewing(SLOW, () -> {
            isSlow = true;
            tolerating(() -> redis.renew(claim.withNote(STILL_RUNS)));
            return true;
        });
        return null;
    }

    /** Turns the claim in Redis into a copy of a result that the table has committed, for no longer than it has it. */
    public void copy(Claim original, @Nullable Bytes result) {
        if (renewal == null) {
            return;
        }
        Duration ttl = original.retention().compareTo(redis.copyTtl()) < 0 ? original.retention() : redis.copyTtl();
        Claim copy = new Claim(
                claim.id(),
                claim.owner(),
                original.fingerprint(),
                original.audience(),
                original.label(),
                claim.lease(),
                ttl);
        if (isSlow) {
            copied = tolerating(() -> redis.keepCopy(copy, result));
        } else {
            copySent = tolerating(() -> redis.sendCopy(copy, result));
        }
    }

    /** Copies another call's record, which the attempt has met in the table. */
    public void copy(StoredRecord found) {
        if (found.state() == StoredRecord.State.DONE) {
            Duration left = Duration.between(found.readAt(), found.expiresAt());
            copy(Claim.like(found, claim.owner(), claim.lease(), left), found.result());
        }
    }

    /** Gives up the claim in Redis, unless it becomes a copy. */
    public void leave() {
        Upkeep.Renewal held = renewal;
        if (held == null) {
            return;
        }
        held.stop();
        // A slow call's claim stops repeats, so that claim must be known to be gone.
        boolean mayStay = copied || (copySent && !isSlow);
        if (!mayStay && !tolerating(() -> redis.release(claim.id(), claim.owner()))) {
            upkeep.cacheCleanUps().undo("", () -> redis.release(claim.id(), claim.owner()));
        }
    }

    /** Returns whether Redis has answered. */
    private boolean tolerating(Runnable command) {
        try {
            if (redis.isAvailable()) {
                command.run();
                return true;
            }
        } catch (StoreException e) {
            log.debug("Going on without Redis", e);
        }
        return false;
    }
}
