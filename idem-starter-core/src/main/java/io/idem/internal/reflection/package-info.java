/** Access to the members of other libraries that are not public. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.reflection;
