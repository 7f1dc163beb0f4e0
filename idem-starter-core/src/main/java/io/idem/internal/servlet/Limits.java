package io.idem.internal.servlet;

/** The largest request body that is read, and the largest response that is kept. */
public record Limits(int requestBytes, int resultBytes) {}
