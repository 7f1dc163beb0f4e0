package io.idem.testservers;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.Socket;
import org.junit.jupiter.api.Test;

class RabbitServerTest {

    private static final int METHOD_FRAME = 1;

    @Test
    @SuppressWarnings("AddressSelection") // The broker listens on one address.
    void answersTheAmqpGreeting() throws IOException {
        RabbitServer broker = RabbitServer.shared();
        try (Socket socket = new Socket(broker.host(), broker.port())) {
            socket.getOutputStream().write(new byte[] {'A', 'M', 'Q', 'P', 0, 0, 9, 1});

            assertThat(socket.getInputStream().read()).isEqualTo(METHOD_FRAME);
        }
    }
}
