package io.idem.redis;

import io.idem.spi.Claim;
import io.idem.spi.StoreException;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Writes a record together with its entries in the two indexes of a Redis that is the only store. On one server the
 * record's script does it all. On a cluster the keys have different slots, so further calls follow the write.
 */
final class Indexes {

    final RunningIndex running;
    final DueIndex due;

    private final Commands redis;

    /** A proxy before a cluster looks like one server, until it refuses a script with two keys. */
    private volatile boolean behindProxy;

    Indexes(Commands redis, String prefix) {
        this.redis = redis;
        this.running = new RunningIndex(redis, prefix);
        this.due = new DueIndex(redis, prefix);
    }

    /**
     * Runs a script whose first argument is the owner.
     *
     * @param claim null for a release, which leaves a stale hint to the reader of the due records
     */
    List<Object> write(Script script, byte[] key, @Nullable Claim claim, byte[]... arguments) {
        try {
            if (takesSeveralKeys()) {
                byte[][] keys = claim == null
                        ? new byte[][] {key, running.ownSet()}
                        : new byte[][] {key, running.ownSet(), due.setOf(claim.label())};
                return redis.eval(script, keys, arguments);
            }
        } catch (StoreException e) {
            noteProxyOrThrow(e);
        }
        List<Object> reply = redis.eval(script, key, arguments);
        if (!script.hasWritten(reply)) {
            return reply;
        }
        if (script == Script.COMPLETE || script == Script.RELEASE) {
            removeEntries(key, arguments[0], claim);
        } else {
            addEntries(script, key, arguments[0], claim);
        }
        return reply;
    }

    /** Gives the reader all keys at once on one server, and one key at a time on a cluster. */
    void readTogether(List<byte[]> keys, Consumer<List<byte[]>> reader) {
        try {
            if (takesSeveralKeys()) {
                reader.accept(keys);
                return;
            }
        } catch (StoreException e) {
            noteProxyOrThrow(e);
        }
        keys.forEach(key -> reader.accept(List.of(key)));
    }

    private boolean takesSeveralKeys() {
        return !behindProxy && !redis.connector.link().isCluster();
    }

    private void noteProxyOrThrow(StoreException refusal) {
        if (!Replies.isRefusal(refusal, "(ERR )?CROSSSLOT")) {
            throw refusal;
        }
        behindProxy = true;
    }

    /** The caller must hear of a failure, so that no work starts under a record that nobody would find. */
    private void addEntries(Script script, byte[] key, byte[] owner, @Nullable Claim claim) {
        try {
            if (script == Script.CLAIM) {
                running.add(key, owner);
            }
            if (claim != null && claim.dueAfter() != null) {
                due.add(key, claim);
            }
        } catch (StoreException e) {
            throw StoreException.unanswered("The record is written, but not its entry in the index", e);
        }
    }

    private void removeEntries(byte[] key, byte[] owner, @Nullable Claim claim) {
        running.removeLater(key, owner);
        try {
            if (claim != null && claim.dueAfter() != null) {
                due.remove(key, claim);
            }
        } catch (StoreException e) {
            LoggerFactory.getLogger(Indexes.class).debug("A finished call's hint stays until a reader drops it", e);
        }
    }
}
