/** Starts servers and applications, puts load on them, and prints what it has measured. */
@NullMarked
package io.idem.benchmark;

import org.jspecify.annotations.NullMarked;
