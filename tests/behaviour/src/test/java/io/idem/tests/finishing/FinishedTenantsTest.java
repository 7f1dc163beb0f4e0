package io.idem.tests.finishing;

import static io.idem.tests.finishing.TenantDatabases.TENANT;
import static io.idem.tests.finishing.TenantDatabases.as;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.IdempotencyFinishContext;
import io.idem.IdempotencyTenantResolver;
import io.idem.tests.bank.Rig;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.OnOneBootLine;
import io.idem.tests.support.Setup;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;

/** The finisher works for each call's own tenant, in that tenant's database, and with encrypted arguments. */
@OnOneBootLine
class FinishedTenantsTest {

    private static final ShopRig rig = new ShopRig(
            Node.on(Setup.H2)
                    .withoutWeb()
                    .with("idem.encryption.keys", Base64.getEncoder().encodeToString(new byte[32])),
            TenantDatabases.class,
            Tenants.class);

    private final String key = Keys.fresh();

    @AfterAll
    static void stop() {
        rig.close();
    }

    @Test
    void twoTenantsCallsWithOneKeyAreEachBookedInTheirOwnDatabase() {
        rig.script(key, run -> {
            rig.step(key, "charge " + TENANT.get());
            if (run <= 2) {
                throw ShopRig.deadlock();
            }
            return rig.book(key, "booked for " + TENANT.get());
        });
        List<String> tenants = List.of("anna", "bert");

        rig.withFinisherStopped(() -> tenants.forEach(tenant -> as(tenant, () -> rig.placeIntoDeadlock(key))));

        tenants.forEach(tenant -> as(tenant, () -> {
            rig.awaitFinished("place", key);
            assertThat(rig.bookings(key)).isOne();
            assertThat(Rig.unchecked(() -> rig.shop().place(key, ShopRig.CARD))).isEqualTo("booked for " + tenant);
        }));
        assertThat(rig.sent(key)).containsExactly("charge anna", "charge bert");
        assertThat(rig.bookings(key)).isZero();
    }

    @Test
    void theArgumentsAreEncryptedAndTheFinisherOpensThem() {
        as("anna", () -> {
            rig.withFinisherStopped(() -> {
                rig.leaveOpen(key);
                assertThat(rig.node
                                .bean(JdbcTemplate.class)
                                .queryForList("SELECT result FROM idem_record WHERE result IS NOT NULL", byte[].class))
                        .isNotEmpty()
                        .noneMatch(stored -> new String(stored, UTF_8).contains(ShopRig.CARD));
            });

            rig.awaitFinished("place", key);
            assertThat(rig.bookings(key)).isOne();
        });
    }

    static class Tenants {

        @Bean
        IdempotencyTenantResolver tenant() {
            return TENANT::get;
        }

        @Bean
        IdempotencyFinishContext finishContext() {
            return (call, retry) -> as(call.tenant(), retry);
        }
    }
}
