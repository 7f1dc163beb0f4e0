/** From an annotated method to a call of the engine. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.aop;
