/** Real servers, a network that fails on request, and child JVMs. All of them end with the JVM that started them. */
@NullMarked
package io.idem.testservers;

import org.jspecify.annotations.NullMarked;
