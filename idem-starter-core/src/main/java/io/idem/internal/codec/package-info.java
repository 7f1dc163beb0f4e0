/** Return values as bytes. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.codec;
