/** One endpoint that stores an order: bare, under guards written by hand, and under idem. */
@NullMarked
package io.idem.benchmark.app;

import org.jspecify.annotations.NullMarked;
