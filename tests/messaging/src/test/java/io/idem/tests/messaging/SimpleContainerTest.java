package io.idem.tests.messaging;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;

class SimpleContainerTest extends RabbitContract {

    SimpleContainerTest() {
        super("simple");
    }

    @ParameterizedTest
    @ValueSource(strings = {"batches", "batches-by-hand"})
    void onlyTheRefusedMessageOfABatchIsHeld(String queue, CapturedOutput log) {
        PaymentReceived first = PaymentReceived.fresh();
        PaymentReceived last = PaymentReceived.fresh();
        rabbit.container(queue).stop();
        rabbit.send(queue, first, first, first.withOtherAmount(), last);
        App.eventually(() -> rabbit.waiting(queue) == 4);

        rabbit.container(queue).start();

        rabbit.take("idem.held." + queue, first.withOtherAmount());
        rabbit.assertAllAcknowledged(queue);
        assertThat(app.credits(first)).isOne();
        assertThat(app.credits(last)).isOne();
        assertThat(rabbit.waiting("idem.held." + queue)).isZero();
        assertThat(log).doesNotContain("unknown delivery tag");
    }

    @Test
    void aContainerThatTheApplicationDeclaresHoldsRefusalsToo() {
        PaymentReceived event = PaymentReceived.fresh();

        rabbit.send("declared-container", event, event, event.withOtherAmount());

        rabbit.take("idem.held.declared-container", event.withOtherAmount());
        assertThat(app.credits(event)).isOne();
    }
}
