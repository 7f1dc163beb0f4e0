package io.idem.internal.operator;

import io.idem.spi.Label;

/**
 * Who makes a change, and why.
 *
 * @param operator empty if nobody is signed in
 * @param reason empty if none was given
 */
public record Author(String operator, String reason) {

    public Author {
        operator = Label.readable(operator);
        reason = Label.readable(reason.strip());
    }
}
