/** How return values become bytes. */
@org.jspecify.annotations.NullMarked
package io.idem.codec;
