/** Settings as the other packages and the store starters read them. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.config;
