package io.idem.chaos;

import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** An order's item is gone after its charge. */
@SuppressWarnings("serial")
final class SoldOut extends ResponseStatusException {

    static final int STATUS = 410;

    SoldOut() {
        super(HttpStatus.valueOf(STATUS), "Sold out");
    }

    /** One order in ten, which the checker can tell by its key. */
    static boolean befalls(String key) {
        return key.hashCode() % 10 == 0;
    }
}
