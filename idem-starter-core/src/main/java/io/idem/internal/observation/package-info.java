/** Logs, events, metrics and the actuator endpoint. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.observation;
