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
    STEPPING;

    /** Redis checks a lock just before the commit, so a freeze in between may lose an update, as the docs say. */
    static List<Kind> on(boolean redisAlone) {
        return Stream.of(values()).filter(kind -> !redisAlone || kind != LOCKED).toList();
    }

    String path() {
        return "/" + name().toLowerCase(Locale.ROOT);
    }

    boolean charges() {
        return this == CHARGING || this == STEPPING;
    }

    boolean mayEndInDoubt(boolean redisAlone) {
        return redisAlone ? this != RECOVERING : this == LEASED || this == CHARGING;
    }
}
