/** What a store implements. Start at {@link io.idem.spi.IdempotencyStore}. */
@org.jspecify.annotations.NullMarked
package io.idem.spi;
