package io.idem.tests.doubt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecord.State;
import io.idem.tests.bank.Rig;
import io.idem.tests.bank.Rigs;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import io.idem.tests.support.Threads;
import io.idem.testservers.Ports;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.dao.DataAccessException;
import org.springframework.http.client.ClientHttpRequestFactory;
import org.springframework.http.client.HttpComponentsClientHttpRequestFactory;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.ReactorClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.client.RestClient;

/** What real HTTP clients throw when a gateway fails, and what idem makes of it with no {@code inDoubtFor}. */
class HttpClientsTest {

    @RegisterExtension
    static final Rigs rigs = new Rigs(Node.Builder::withoutWeb);

    private static final String HALF_A_BODY =
            "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{\"id\":";
    private static final String HALF_A_CHUNK =
            "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n63\r\n{\"id\":";

    private final String key = Keys.fresh();
    private final Rig rig = rigs.on(Setup.MEMORY);

    enum Client {
        JDK,
        URL_CONNECTION,
        APACHE,
        REACTOR_NETTY
    }

    enum Trouble {
        SILENCE("", true),
        CLOSE("", false),
        RESET("", false),
        SILENCE_IN_THE_BODY(HALF_A_BODY, true),
        CLOSE_IN_THE_BODY(HALF_A_BODY, false),
        CLOSE_IN_A_CHUNK(HALF_A_CHUNK, false);

        final String sent;
        final boolean staysOpen;

        Trouble(String sent, boolean staysOpen) {
            this.sent = sent;
            this.staysOpen = staysOpen;
        }
    }

    static Stream<Arguments> troubles() {
        return Stream.of(Client.values())
                .flatMap(client -> Stream.of(Trouble.values()).map(trouble -> Arguments.of(client, trouble)));
    }

    @ParameterizedTest
    @MethodSource("troubles")
    void aRequestThatMayHaveArrivedLeavesDoubt(Client client, Trouble trouble) throws IOException {
        try (ServerSocket gateway = listen()) {
            var unused =
                    Threads.start(() -> answer(gateway, trouble.sent, trouble.staysOpen, trouble == Trouble.RESET));
            Throwable failure = failedCharge(client, gateway.getLocalPort(), trouble.staysOpen);
            assertThat(rig.records().find("plain", key, null).map(IdempotencyRecord::state))
                    .as(() -> Stream.iterate(failure, cause -> cause != null, Throwable::getCause)
                            .toList()
                            .toString())
                    .contains(State.IN_DOUBT);
            rig.assertInDoubt(rig.bank()::plain, key);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aRefusedConnectionFreesTheKey(Client client) throws Exception {
        assertThat(failedCharge(client, Ports.free(), false)).hasRootCauseInstanceOf(Exception.class);
        rig.assertRunsOnce(rig.bank()::plain, key);
    }

    @ParameterizedTest
    @EnumSource
    void aGatewaysOwnRefusalFreesTheKey(Client client) throws Exception {
        try (ServerSocket gateway = listen()) {
            var unused =
                    Threads.start(() -> answer(gateway, "HTTP/1.1 402 No\r\nContent-Length: 0\r\n\r\n", false, false));
            assertThat(failedCharge(client, gateway.getLocalPort(), false)).hasMessageContaining("402");
        }
        rig.assertRunsOnce(rig.bank()::plain, key);
    }

    @Test
    void aStatementThatTimesOutInATransactionThatRollsBackFreesTheKey() throws Exception {
        Rig postgres = rigs.on(Setup.POSTGRES);
        JdbcTemplate hasty = postgres.jdbc();
        hasty.setQueryTimeout(1);
        assertThatThrownBy(() -> postgres.bank()
                        .plain(
                                key,
                                () -> postgres.inTransaction(
                                        () -> postgres.debit(key) + hasty.queryForList("SELECT pg_sleep(60)"))))
                .isInstanceOf(DataAccessException.class);
        postgres.assertRunsOnce(postgres.bank()::plain, key);
    }

    private Throwable failedCharge(Client client, int port, boolean hasty) {
        RestClient gateway = RestClient.builder()
                .requestFactory(factory(client, Duration.ofMillis(hasty ? 400 : 30_000)))
                .build();
        Throwable failure = catchThrowable(() -> rig.bank()
                .plain(
                        key,
                        () -> String.valueOf(gateway.post()
                                .uri("http://127.0.0.1:" + port)
                                .body("charge.")
                                .retrieve()
                                .body(Map.class))));
        assertThat(failure).isInstanceOf(RuntimeException.class);
        return failure;
    }

    private static ClientHttpRequestFactory factory(Client client, Duration readTimeout) {
        return switch (client) {
            case JDK -> configured(new JdkClientHttpRequestFactory(), made -> made.setReadTimeout(readTimeout));
            case URL_CONNECTION ->
                configured(new SimpleClientHttpRequestFactory(), made -> made.setReadTimeout(readTimeout));
            case APACHE ->
                configured(new HttpComponentsClientHttpRequestFactory(), made -> made.setReadTimeout(readTimeout));
            case REACTOR_NETTY ->
                configured(new ReactorClientHttpRequestFactory(), made -> made.setReadTimeout(readTimeout));
        };
    }

    private static <T> T configured(T factory, Consumer<T> settings) {
        settings.accept(factory);
        return factory;
    }

    private static ServerSocket listen() throws IOException {
        return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    }

    private static int answer(ServerSocket gateway, String text, boolean stayOpen, boolean reset) throws IOException {
        try (Socket socket = gateway.accept()) {
            InputStream request = socket.getInputStream();
            StringBuilder received = new StringBuilder();
            while (received.indexOf("charge.") < 0) {
                received.append((char) request.readNBytes(1)[0]);
            }
            socket.getOutputStream().write(text.getBytes(StandardCharsets.US_ASCII));
            socket.setSoLinger(reset, 0);
            if (!reset && !stayOpen) {
                socket.shutdownOutput();
            }
            return reset ? 0 : request.readAllBytes().length;
        }
    }
}
