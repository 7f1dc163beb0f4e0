package io.idem.simulation;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A payment provider, and the ledger of all that it has done. */
final class Provider {

    /** Longer than idem's window by more than {@link #OLDEST_REQUEST}. */
    static final Duration MEMORY = Duration.ofHours(24);

    /** Requests are signed with their time, so a node that wakes after days cannot send a stale one. */
    private static final Duration OLDEST_REQUEST = Duration.ofMinutes(30);

    /** A charge, a reservation or a refund. */
    record Entry(String id, String action, String card, Instant at) {}

    /** The entries that neither an operator nor an undo has taken back. */
    final List<Entry> entries = new ArrayList<>();

    boolean hasRefundedTwice;

    private final Map<String, Instant> takenBackByKey = new HashMap<>();
    private final Clock clock;
    private final Map<String, Entry> byKey = new HashMap<>();
    private Instant lookedUpAt = Instant.MIN;
    private int count;

    Provider(Clock clock) {
        this.clock = clock;
    }

    /**
     * Returns the entry's id, or null if the request is refused.
     *
     * @param key null for a request without one
     * @param meantAt when the sender last had reason to think that the action was still to be done
     */
    String act(String action, String card, String key, Instant meantAt) {
        boolean stale = meantAt.plus(OLDEST_REQUEST).isBefore(clock.now());
        // "Not charged" must stay true, so a look-up voids the requests that are still on their way.
        if (stale || (key == null && meantAt.isBefore(lookedUpAt))) {
            return null;
        }
        Entry known = byKey.get(key);
        if (known != null && known.at().plus(MEMORY).isAfter(clock.now())) {
            return known.id();
        }
        Entry entry = new Entry(action + "-" + ++count, action, card, clock.now());
        entries.add(entry);
        if (key != null) {
            byKey.put(key, entry);
        }
        return entry.id();
    }

    /** Returns false if the request is refused. */
    boolean takeBack(String entry, String key, Instant meantAt) {
        if (meantAt.plus(OLDEST_REQUEST).isBefore(clock.now())) {
            return false;
        }
        Instant known = takenBackByKey.get(key);
        if (known == null || !known.plus(MEMORY).isAfter(clock.now())) {
            takenBackByKey.put(key, clock.now());
            hasRefundedTwice |= !entries.removeIf(each -> each.id().equals(entry));
        }
        return true;
    }

    boolean hasTakenBackUnder(String key) {
        return takenBackByKey.containsKey(key);
    }

    Optional<String> lookUp(String action) {
        lookedUpAt = clock.now();
        return entriesOf(action).stream().map(Entry::id).findFirst();
    }

    List<Entry> entriesOf(String action) {
        return entries.stream().filter(entry -> entry.action().equals(action)).toList();
    }

    /** The provider still remembers the keys, and answers them with entries that no longer stand. */
    void takeAllBack() {
        entries.clear();
    }
}
