/** The memory store, and what only the stores of idem itself can do. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.store;
