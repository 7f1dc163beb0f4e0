/** Serves the operator's page under the actuator endpoint. An application needs no type from this package. */
@org.jspecify.annotations.NullMarked
package io.idem.console;
