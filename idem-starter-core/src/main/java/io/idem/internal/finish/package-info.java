/** Finds the open calls that no client has retried, and retries them. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.finish;
