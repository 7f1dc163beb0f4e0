/** Keys from requests, stored responses and problem answers for Spring MVC. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.servlet;
