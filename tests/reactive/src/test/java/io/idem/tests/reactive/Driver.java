package io.idem.tests.reactive;

/** The ways in which an application may be written. */
enum Driver {
    /** Spring MVC and JDBC. */
    BLOCKING,
    /** WebFlux on Netty, and R2DBC. */
    WEBFLUX,
    /** The same handlers under Spring MVC. */
    MONO_UNDER_MVC
}
