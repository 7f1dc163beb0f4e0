package io.idem.internal.store;

/** The purge of a table, as metrics see it. */
public interface Purging {

    /** How many expired rows this node has deleted since it started. */
    long rowsPurged();
}
