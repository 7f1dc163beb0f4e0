/** The chaos run: see tests/chaos/README.md. */
@NullMarked
package io.idem.chaos;

import org.jspecify.annotations.NullMarked;
