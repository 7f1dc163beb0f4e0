/** Settings, wiring and start-up failures. */
@org.jspecify.annotations.NullMarked
package io.idem.autoconfigure;
