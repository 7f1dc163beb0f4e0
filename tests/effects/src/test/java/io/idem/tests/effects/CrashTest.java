package io.idem.tests.effects;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.tests.bank.Rig;
import io.idem.tests.effects.Clients.Client;
import io.idem.tests.faults.Remote;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import io.idem.testservers.Gateway;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A node is killed with one call standing at each point, and another node gets the retries. */
class CrashTest {

    @AutoClose
    private final Gateway gateway = new Gateway();

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "MARIADB", "MYSQL_DIALECT", "REDIS", "BOTH"})
    void noCrashLeadsToASecondChargeAndStepsNeedNoOperator(Setup setup) {
        Map<String, String> settings = setup.fresh();
        settings.putAll(Clients.SETTINGS);
        settings.putAll(Map.of(
                "idem.lease", "3s", "gateway", gateway.url(""), "spring.datasource.hikari.maximum-pool-size", "25"));
        // With Redis alone a crash leaves the call itself in doubt, so there it has a recover.
        String steps = setup.hasTable() ? "/steps" : "/steps-rerun";
        String run = Keys.fresh();
        try (Rig rig = Rig.start(Node.on(settings), Checkout.class);
                Remote victim = Remote.start(settings, Checkout.class)) {
            for (String point : Checkout.POINTS) {
                var unused = victim.sendUntil(run + point + point, steps, run + point);
            }
            for (Client client : Client.values()) {
                var unused = victim.sendUntil(run + client + "charged", "/direct?client=" + client, run + client);
            }
            var unused = victim.sendUntil(run + "committed", "/direct?client=FEIGN", run);
            victim.jvm().kill();

            for (Client client : Client.values()) {
                Rig.settled(rig.post("/direct?client=" + client, run + client)).is("409 outcome-unknown");
                assertThat(gateway.charges(run + client)).as("%s", client).isOne();
            }
            if (setup.hasTable()) {
                Rig.settled(rig.post(steps, run + "unbooked").json("2")).is("422 key-reused");
                Rig.settled(rig.post("/direct?client=FEIGN", run)).is("200 replay");
            }
            for (String point : Checkout.POINTS) {
                String key = run + point;
                assertThat(Rig.settled(rig.post(steps, key)).text()).as(point).isEqualTo("1");
                assertThat(List.of(gateway.charges("reserve" + key), gateway.charges(key), rig.rows(key)))
                        .as(point)
                        .containsOnly(1);
            }
            if (setup.hasTable()) {
                operatorsSeeTheMarks(rig, run);
            }
        }
    }

    /** The rollback has erased these calls' records. The finished calls' marks are not shown. */
    private void operatorsSeeTheMarks(Rig rig, String run) {
        Rig.eventually(() -> assertThat(rig.records().listInDoubt(100))
                .hasSize(Client.values().length)
                .allSatisfy(record ->
                        assertThat(record.effects()).singleElement().asString().endsWith("/charges/" + record.key())));
        String freed = run + Client.FEIGN;
        String settled = run + Client.HTTP_INTERFACE;

        assertThat(rig.records().free(rig.records().find("direct", freed, null).orElseThrow()))
                .isTrue();
        assertThat(rig.records().settle(rig.records().findAll("direct", settled).get(0), "by hand"))
                .isTrue();

        rig.post("/direct?client=FEIGN", freed).send().is("200");
        assertThat(rig.post("/direct?client=HTTP_INTERFACE", settled)
                        .send()
                        .is("200 replay")
                        .text())
                .isEqualTo("by hand");
        assertThat(rig.records().listInDoubt(100)).hasSize(Client.values().length - 2);
    }
}
