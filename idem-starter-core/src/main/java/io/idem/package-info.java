/** What applications use: the annotation, the beans and the refusals. */
@org.jspecify.annotations.NullMarked
package io.idem;
