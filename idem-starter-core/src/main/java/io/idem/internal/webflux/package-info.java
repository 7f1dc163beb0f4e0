/** Holds, records and replays the exchanges of WebFlux and Spring Cloud Gateway. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.webflux;
