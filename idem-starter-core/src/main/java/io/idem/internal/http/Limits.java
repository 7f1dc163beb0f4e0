package io.idem.internal.http;

/** The largest request body that is read, the largest response that is kept, and the room for all of them. */
public record Limits(int requestBytes, int resultBytes, Buffers buffers) {}
