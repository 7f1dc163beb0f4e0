/** Watches what a call writes and sends. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.watch;
