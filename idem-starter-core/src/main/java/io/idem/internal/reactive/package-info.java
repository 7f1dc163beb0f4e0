/** Turns a subscription to a guarded method into a call for the engine. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.reactive;
