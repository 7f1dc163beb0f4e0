/** A gateway that guards whatever stands behind it. All of that is in its {@code application.yml}. */
@org.jspecify.annotations.NullMarked
package io.idem.gateway;
