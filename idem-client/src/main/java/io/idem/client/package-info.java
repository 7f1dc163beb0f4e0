/** The client's half, for {@code RestClient} and {@code RestTemplate}. It needs none of idem's starters. */
@NullMarked
package io.idem.client;

import org.jspecify.annotations.NullMarked;
