package io.idem.internal.catalog;

/**
 * One guarded method under one operation's name.
 *
 * @param method the class and the method; empty for an operation that has no annotated method or handler
 * @param keySource where the key comes from, in words
 * @param finishAfter as the annotation has it; empty if the method has none
 */
public record GuardedOperation(String name, String method, String keySource, Promise promise, String finishAfter) {}
