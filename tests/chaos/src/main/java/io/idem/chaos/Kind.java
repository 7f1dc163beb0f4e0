package io.idem.chaos;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** The handlers of {@link Payments} and {@link Charges}. */
enum Kind {
    TRANSACTIONAL,
    LEASED,
    RECOVERING,
    TOKEN,
    LOCKED,
    CHARGING,
    STEPPING,
    /** A step that charges through an SDK, which idem does not watch. */
    SDK,
    /** The same with a key, and {@code RERUN}. */
    KEYED,

    /** Two steps with {@code undoFor}, in a method with {@code finishAfter}. Its clients give up, and its items sell out. */
    ORDER;

    /**
     * Redis checks a lock just before the commit, so a freeze in between may lose an update, as the docs say. And on Redis
     * alone, a run that has taken an order over from a dead node may not undo it.
     */
    static List<Kind> of(Options options) {
        return Stream.of(values())
                .filter(kind -> !options.ordersOnly() || kind == ORDER)
                .filter(kind -> !options.redisAlone() || (kind != LOCKED && kind != ORDER))
                .toList();
    }

    String path() {
        return "/" + name().toLowerCase(Locale.ROOT);
    }

    boolean charges() {
        return this == CHARGING || this == STEPPING || this == SDK || this == KEYED || this == ORDER;
    }

    boolean mayEndInDoubt(boolean redisAlone) {
        return redisAlone ? this != RECOVERING : this == LEASED || (charges() && this != STEPPING);
    }
}
