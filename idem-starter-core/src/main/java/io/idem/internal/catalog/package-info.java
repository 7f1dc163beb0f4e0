/** Lists the guarded operations for a person, each with its key and its promise. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.catalog;
