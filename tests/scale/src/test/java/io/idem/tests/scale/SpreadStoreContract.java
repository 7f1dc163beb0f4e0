package io.idem.tests.scale;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.idem.Idempotency;
import io.idem.IdempotencyException.ResourceBusy;
import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecords;
import io.idem.spi.SearchableStore;
import io.idem.test.SearchContract;
import io.idem.test.StoreContract;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Threads;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** The store contract, and what is built on it, for a store that is more than one server. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class SpreadStoreContract implements StoreContract, SearchContract {

    Node shop;

    /** The settings of an application on this store. */
    protected abstract Map<String, String> stores();

    @Override
    public SearchableStore store() {
        return shop.bean(SearchableStore.class);
    }

    @BeforeAll
    void startShop() {
        shop = Node.on(stores()).with("idem.lock-wait", "100ms").start(Shop.class);
    }

    @AfterAll
    void stopShop() {
        shop.close();
    }

    @Test
    void aTokenWorksOnce() {
        String token = shop.post("/idem/tokens/checkout").send().is("200").member("token");

        Reply first = shop.post("/checkout").key(token).send().is("200");

        shop.post("/checkout").key(token).send().replays(first);
        shop.post("/checkout").key(Keys.fresh()).send().is("400 token-invalid");
        assertThat(shop.effects("checkout")).isOne();
    }

    @Test
    void aLockKeepsOutOtherKeysUntilItsCallEnds() {
        Shop service = shop.bean(Shop.class);
        try (Pause pause = Pause.at("holder")) {
            var holder = Threads.start(() -> service.reserve("holder", "sku"));
            pause.awaitReached();

            assertThatExceptionOfType(ResourceBusy.class).isThrownBy(() -> service.reserve("waiter", "sku"));

            pause.release();
            holder.join();
        }
        service.reserve("waiter", "sku");
        assertThat(shop.effects("waiter")).isOne();
    }

    @Test
    void anOperatorSeesTheRecordsInDoubtOfEveryServer() {
        List<String> keys = Stream.generate(Keys::fresh).limit(20).toList();
        for (String key : keys) {
            var call = shop.bean(Idempotency.class)
                    .call("unsure", key, key, String.class)
                    .inDoubtFor(ArithmeticException.class);
            assertThatExceptionOfType(ArithmeticException.class)
                    .isThrownBy(() -> call.run(() -> {
                        throw new ArithmeticException();
                    }));
        }

        assertThat(shop.bean(IdempotencyRecords.class).listInDoubt(1000))
                .extracting(IdempotencyRecord::key)
                .containsAll(keys);
        assertThat(keys)
                .allSatisfy(
                        key -> assertThat(shop.bean(IdempotencyRecords.class).findAll("unsure", key))
                                .hasSize(1));
    }
}
