package io.idem.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idem.tests.bank.Rig;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import io.idem.testservers.Trigger;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RedisOutageTest extends RedisOutageContract {

    RedisOutageTest() {
        super(Map.of());
    }

    /** Of the three clients, only Lettuce sends a command again by itself. */
    @ParameterizedTest
    @EnumSource(names = {"REDIS", "BOTH"})
    void aClaimWhoseReplyIsLostIsNotMistakenForAnothers(Setup setup) {
        try (Rig rig = Rig.start(node(setup).with("idem.redis.timeout", "20s"))) {
            assertWorks(rig);
            for (String path : List.of("/leased", "/token")) {
                String key = path.equals("/token") ? rig.token() : Keys.fresh();
                Trigger lost = network.dropReplyTo("EVALSHA");

                rig.assertRunsOnce(rig.post(path, key), key);

                assertThat(lost.fired()).isTrue();
            }
        }
    }

    @Test
    void aUserThatMayNotRunWhatIdemNeedsStopsTheStart() {
        Function<Setup, Node.Builder> node = setup ->
                node(setup).with(Map.of("spring.data.redis.username", "shop", "spring.data.redis.password", "p"));
        redis.command("ACL", "SETUSER", "shop", "on", ">p", "~*", "+@all", "-@dangerous");

        assertThatThrownBy(() -> Rig.start(node.apply(Setup.REDIS))).hasMessageContainingAll("NOPERM", "+info");
        for (Node.Builder works :
                List.of(node.apply(Setup.BOTH), node.apply(Setup.REDIS).with("idem.redis.allow-eviction", "true"))) {
            try (Rig rig = Rig.start(works)) {
                awaitCopies(rig);
            }
        }

        redis.command("ACL", "SETUSER", "shop", "-@scripting");
        assertThatThrownBy(() -> Rig.start(node.apply(Setup.BOTH))).hasMessageContainingAll("NOPERM", "EVALSHA");
    }
}
