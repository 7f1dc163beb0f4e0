package io.idem.tests.console;

enum Stack {
    MVC,
    WEBFLUX
}
