package io.idem.tests.messaging;

class DirectContainerTest extends RabbitContract {

    DirectContainerTest() {
        super("direct");
    }
}
