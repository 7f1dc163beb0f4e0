package io.idem.internal.http;

/** The calls that end a servlet response without a body of its own. */
public enum Closing {
    NONE,
    ERROR,
    REDIRECT
}
