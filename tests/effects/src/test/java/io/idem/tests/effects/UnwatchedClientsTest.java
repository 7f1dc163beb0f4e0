package io.idem.tests.effects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.idem.tests.bank.Rig;
import io.idem.tests.bank.Rigs;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Setup;
import io.idem.testservers.Gateway;
import io.idem.testservers.Gateway.Act;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;

/** What a call's exception says about a client that idem does not watch, such as a provider's SDK. */
class UnwatchedClientsTest {

    @RegisterExtension
    static final Rigs rigs = new Rigs(node -> node, Clients.Beans.class, Safe.class);

    @AutoClose
    static final Gateway gateway = new Gateway();

    private final Rig rig = rigs.on(Setup.POSTGRES);
    private final String key = Keys.fresh();

    private String chargeThroughSdk() {
        return RestClient.builder()
                .requestFactory(Clients.jdk())
                .build()
                .post()
                .uri(gateway.url("/charges/" + key))
                .retrieve()
                .body(String.class);
    }

    @Test
    void anEarlierReadsBadGatewayDoesNotExplainItsTimeOut() {
        gateway.plan("rate" + key, Act.FAIL_502);
        gateway.plan(key, Act.FAIL_504);
        assertThatThrownBy(() -> rig.bank().required(key, () -> {
                    assertThatThrownBy(() -> rig.node()
                                    .bean(RestTemplate.class)
                                    .getForObject(gateway.url("/charges/rate" + key), String.class))
                            .hasMessageContaining("502");
                    return chargeThroughSdk();
                }))
                .hasMessageContaining("504");

        rig.assertInDoubt(rig.bank()::required, key);
    }

    @Test
    void anEarlierReadThatWasCancelledDoesNotExplainItsTimeOut() {
        gateway.plan("rate" + key, Act.STALL);
        assertThatThrownBy(() -> rig.bank().plain(key, () -> {
                    rig.node()
                            .bean(WebClient.class)
                            .get()
                            .uri(gateway.url("/charges/rate" + key))
                            .retrieve()
                            .bodyToMono(String.class)
                            .timeout(Duration.ofMillis(700))
                            .onErrorReturn("1")
                            .block();
                    throw new TimeoutException(chargeThroughSdk());
                }))
                .isInstanceOf(TimeoutException.class);

        rig.assertInDoubt(rig.bank()::plain, key);
    }

    @Test
    void itsTimeOutInASafeMethodLeavesNoDoubt() throws Exception {
        gateway.plan(key, Act.FAIL_504);
        assertThatThrownBy(() -> rig.bank()
                        .required(key, () -> rig.node().bean(Safe.class).run(this::chargeThroughSdk)))
                .hasMessageContaining("504");

        rig.assertRunsOnce(rig.bank()::required, key);
    }

    @Test
    void jsonThatEndsEarlyIsNoBrokenConnection() throws Exception {
        assertThatIOException()
                .isThrownBy(() -> rig.bank()
                        .required(
                                key,
                                () -> new ObjectMapper().readTree("{\"a\":").toString()));

        rig.assertRunsOnce(rig.bank()::required, key);
    }

    @Test
    void itsSuccessIsKeptThoughATransactionThatOnlyReadHasRolledBack() throws Exception {
        String receipt = rig.bank().plain(key, () -> {
            rig.rolledBack(() -> rig.rows(key));
            return chargeThroughSdk();
        });

        assertThat(rig.bank().plain(key, this::chargeThroughSdk)).isEqualTo(receipt);
        assertThat(gateway.charges(key)).isOne();
    }
}
