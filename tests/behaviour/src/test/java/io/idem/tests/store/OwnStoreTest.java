package io.idem.tests.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idem.internal.store.MemoryStore;
import io.idem.spi.IdempotencyStore;
import io.idem.tests.bank.Bank;
import io.idem.tests.bank.Rig;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.context.annotation.Bean;

/** An application that brings a store of its own, with none of the optional capabilities. */
class OwnStoreTest {

    private final String key = Keys.fresh();

    @ParameterizedTest
    @EnumSource(names = {"H2", "REDIS"})
    void itDecidesInPlaceOfTheTableAndBehindRedis(Setup setup) throws Exception {
        try (Node node = Node.on(setup).withoutWeb().start(Own.class, Bank.class)) {
            Rig rig = new Rig(node);

            rig.assertRunsOnce(rig.bank()::required, key);

            assertThat(node.bean(Own.class).memory.find(rig.recordId("required", key)))
                    .isPresent();
            assertThat(node.context().containsBean("idemTable")).isFalse();
            assertThat(rig.records().find("required", key, null)).isPresent();
            assertThatIllegalStateException()
                    .isThrownBy(() -> rig.records().listInDoubt(1))
                    .withMessageContaining("SearchableStore");
        }
    }

    @Test
    void aTokenOperationThatItCannotServeStopsTheStart() {
        assertThatThrownBy(() -> Rig.start(Node.on(Setup.H2), Own.class)).hasMessageContaining("implement TokenStore");
    }

    static class Own {

        final MemoryStore memory = new MemoryStore();

        @Bean
        IdempotencyStore store() {
            return ProxyFactory.getProxy(IdempotencyStore.class, new SingletonTargetSource(memory));
        }
    }
}
