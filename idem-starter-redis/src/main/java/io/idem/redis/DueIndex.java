package io.idem.redis;

import io.idem.internal.key.Digest;
import io.idem.internal.store.StoredForms;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;

/**
 * Names the records that wait for the finisher, in one sorted set for each namespace and operation. An entry is a record's
 * key and its owner, and its score is the due time on the clock of the server that has the set.
 *
 * <p>An entry is only a hint, because a release, an erasure and a node of release 0.2.0 all change a record without it. So
 * the reader checks each hint against its record, and corrects the hints that are stale.
 */
final class DueIndex {

    private static final int FIRST_PAGE = 100;
    private static final byte[] NONE = {};

    private record Hint(Bytes entry, Bytes score) {}

    private final Commands redis;
    private final String prefix;

    DueIndex(Commands redis, String prefix) {
        this.redis = redis;
        this.prefix = prefix;
    }

    /** The name is longer than a record's id. So no scan takes it for a record, also under a shorter prefix. */
    byte[] setOf(Label label) {
        Bytes digest =
                new Digest().add(label.namespace()).add(label.operation()).full();
        return RecordFormat.utf8(prefix + "due:" + digest.hex());
    }

    /** Tells a script in how many milliseconds the claim's record is due. Empty if it never is. */
    static byte[] delayOf(Claim claim) {
        Duration dueAfter = claim.dueAfter();
        return dueAfter == null
                ? NONE
                : RecordFormat.digits(claim.lease().plus(dueAfter).toMillis());
    }

    void add(byte[] key, Claim claim) {
        redis.eval(Script.SET_DUE, setOf(claim.label()), entry(key, claim.owner()), delayOf(claim));
    }

    void remove(byte[] key, Claim claim) {
        redis.eval(Script.SET_DUE, setOf(claim.label()), entry(key, claim.owner()), NONE);
    }

    /** Sends each kind of command, so that a server which would refuse one does so at the start. */
    void rehearse() {
        byte[] set = setOf(Label.internal("", "rehearsal"));
        byte[] entry = entry(RecordFormat.utf8(prefix + "rehearsal"), new UUID(0, 0));
        oldest(set, 1);
        redis.eval(Script.CORRECT_DUE, set, entry, NONE, NONE, NONE);
        redis.eval(Script.SET_DUE, set, entry, RecordFormat.digits(0));
        redis.eval(Script.SET_DUE, set, entry, NONE);
    }

    /**
     * Reads the due records of the label's operation, until it has so many or no other hint is due.
     *
     * @param unlessDone reads the record under a key
     */
    List<StoredRecord> read(Label operation, int limit, Function<byte[], Optional<StoredRecord>> unlessDone) {
        byte[] set = setOf(operation);
        Map<Bytes, StoredRecord> due = new LinkedHashMap<>();
        Set<Bytes> checked = new HashSet<>();
        while (due.size() < limit) {
            // Each page starts at the oldest hint. An offset would skip hints when another node removes earlier ones.
            List<Hint> unchecked = oldest(set, FIRST_PAGE + 2L * due.size()).stream()
                    .filter(hint -> !checked.contains(hint.entry()))
                    .toList();
            if (unchecked.isEmpty()) {
                break;
            }
            for (int i = 0; i < unchecked.size() && due.size() < limit; i++) {
                Hint hint = unchecked.get(i);
                checked.add(hint.entry());
                Optional<StoredRecord> record = unlessDone
                        .apply(RunningIndex.keyIn(hint.entry().array()))
                        .filter(found -> isSameOperation(found.label(), operation));
                correctIfStale(set, hint, record);
                record.filter(StoredRecord::isDue).ifPresent(found -> due.put(found.id(), found));
            }
        }
        return List.copyOf(due.values());
    }

    private static boolean isSameOperation(Label one, Label other) {
        return one.namespace().equals(other.namespace()) && one.operation().equals(other.operation());
    }

    private void correctIfStale(byte[] set, Hint hint, Optional<StoredRecord> found) {
        Instant dueAt = found.map(StoredRecord::dueAt).orElse(null);
        if (dueAt == null) {
            replace(set, hint, NONE, NONE);
            return;
        }
        StoredRecord record = found.orElseThrow();
        byte[] right = entry(RunningIndex.keyIn(hint.entry().array()), record.owner());
        if (!record.isDue() || !hint.entry().equals(Bytes.of(right))) {
            replace(
                    set,
                    hint,
                    right,
                    RecordFormat.digits(Duration.between(record.readAt(), dueAt).toMillis()));
        }
    }

    /** Does nothing if the hint has been written since it was read, because its record may be due again. */
    private void replace(byte[] set, Hint stale, byte[] entry, byte[] delay) {
        redis.eval(Script.CORRECT_DUE, set, stale.entry().array(), stale.score().array(), entry, delay);
    }

    private List<Hint> oldest(byte[] set, long count) {
        List<Object> reply = redis.eval(Script.READ_DUE, set, RecordFormat.digits(count));
        List<Hint> hints = new ArrayList<>();
        for (int i = 0; i < reply.size(); i += 2) {
            hints.add(new Hint(Bytes.of((byte[]) reply.get(i)), Bytes.of((byte[]) reply.get(i + 1))));
        }
        return hints;
    }

    private static byte[] entry(byte[] key, UUID owner) {
        return RunningIndex.entry(key, StoredForms.bytesOf(owner));
    }
}
