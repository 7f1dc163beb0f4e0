package io.idem;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Says that what happens inside this bean's method or type, or this client's interface, may happen again: an audit row,
 * say, or a search that is sent as a POST. It then keeps no failed {@link Idempotent} call from being retried.
 *
 * <p>It works through a proxy, so a call from the same object is not covered. Where no proxy can stand, as on an aspect,
 * it stops the start; {@code idem.safe-to-repeat.urls} and {@code .tables} serve there.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface SafeToRepeat {}
