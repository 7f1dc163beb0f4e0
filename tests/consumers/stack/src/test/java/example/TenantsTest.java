package example;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.Idempotency;
import io.idem.IdempotencyRecords;
import io.idem.IdempotencyTenantResolver;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class TenantsTest {

    @ParameterizedTest
    @EnumSource(names = {"BOTH", "REDIS"})
    void twoTenantsShareNoKeyTokenOrLock(Setup setup) {
        Map<String, String> stores = setup.fresh();
        try (Node node = Node.on(stores).with("idem.tenant.header", "X-Tenant").start(Shop.class);
                Node withoutTenants = Node.on(stores).start(Shop.class)) {
            for (String path : List.of("/orders/", "/callbacks/")) {
                String key = Keys.fresh();
                Request request = node.post(path + key).key(key);
                try (Pause pause = Pause.at(key)) {
                    var north = request.header("X-Tenant", "north").sendAsync();
                    pause.awaitReached();
                    Reply south = request.header("X-Tenant", "south").send().is("200");
                    pause.release();

                    request.header("X-Tenant", "south")
                            .header("x-tenant", "south")
                            .send()
                            .replays(south);
                    request.header("X-Tenant", "south")
                            .header("X-Tenant", "north")
                            .send()
                            .is("400 caller-unknown");
                    north.join().is("200");
                    request.header("X-Tenant", "north").send().replays(north.join());
                }
                Reply nobodys = withoutTenants.post(path + key).key(key).send().is("200");
                request.send().replays(nobodys);
            }

            String token = node.post("/idem/tokens/checkout")
                    .header("X-Tenant", "north")
                    .send()
                    .member("token");
            node.post("/checkout/a")
                    .key(token)
                    .header("X-Tenant", "south")
                    .send()
                    .is("400 token-invalid");
            withoutTenants.post("/idem/tokens/checkout").send().is("200");
            node.post("/checkout/a")
                    .key(token)
                    .header("X-Tenant", "north")
                    .send()
                    .is("200");
        }
    }

    @Test
    void aResolverServesCodeOutsideRequestsAndOperators() {
        try (Node node = Node.on(Setup.H2).start(Resolver.class)) {
            AtomicReference<String> tenant = node.bean(Resolver.class).tenant;
            Supplier<String> call = () -> node.bean(Idempotency.class)
                    .call("job", "1", null, String.class)
                    .run(tenant::get);
            var unused = call.get();

            tenant.set("south");

            assertThat(call.get()).isEqualTo("south");
            assertThat(node.bean(IdempotencyRecords.class)
                            .find("job", "1", null)
                            .orElseThrow()
                            .caller())
                    .isEqualTo("[south] ");
        }
    }

    static class Resolver implements IdempotencyTenantResolver {

        final AtomicReference<String> tenant = new AtomicReference<>("north");

        @Override
        public String currentTenant() {
            return tenant.get();
        }
    }
}
