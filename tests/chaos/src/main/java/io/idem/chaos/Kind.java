package io.idem.chaos;

import java.util.Locale;

/** The handlers of {@link Payments}. */
enum Kind {
    TRANSACTIONAL,
    LEASED,
    RECOVERING,
    TOKEN,
    LOCKED;

    String path() {
        return "/" + name().toLowerCase(Locale.ROOT);
    }
}
