/** Who is calling, under which key, with what request. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.key;
