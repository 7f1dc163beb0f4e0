/** One-time tokens. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.token;
