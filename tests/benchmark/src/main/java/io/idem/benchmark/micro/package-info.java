/** JMH benchmarks of idem's own work, without a network or a store's server. */
@NullMarked
package io.idem.benchmark.micro;

import org.jspecify.annotations.NullMarked;
