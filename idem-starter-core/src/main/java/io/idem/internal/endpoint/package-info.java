/** The actuator endpoint, over HTTP and JMX. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.endpoint;
