/** The chaos run: see docs/guarantees.md. */
@NullMarked
package io.idem.chaos;

import org.jspecify.annotations.NullMarked;
