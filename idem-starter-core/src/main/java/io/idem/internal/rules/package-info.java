/** Every decision about a record, as pure functions: no Spring, I/O, clock or threads. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.rules;
