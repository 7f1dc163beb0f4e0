package io.idem.tests.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.key.Digest;
import io.idem.store.Bytes;
import io.idem.store.Claim;
import io.idem.store.ClaimResult;
import io.idem.store.IdempotencyStore;
import io.idem.store.Label;
import io.idem.store.StoredRecord;
import io.idem.store.Stores;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What every store and dialect must do. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
public abstract class StoreContract {

    private static final Duration LONG = Duration.ofHours(1);
    private static final Bytes RESULT = Bytes.of(new byte[] {0, 1, -1, '\r', '\n', '\'', 0});

    private Node node;
    private IdempotencyStore store;

    /** The settings of an application on this store. */
    protected abstract Map<String, String> stores();

    @BeforeAll
    void start() {
        node = Node.on(stores()).withoutWeb().start();
        store = node.bean(Stores.class).layered();
    }

    @AfterAll
    void stop() {
        node.close();
    }

    @Test
    void theFirstClaimWinsAndTheNextFindsItRunning() {
        Claim first = newClaim();
        assertThat(store.find(first.id())).isEmpty();
        assertThat(store.claim(first)).isInstanceOf(ClaimResult.Won.class);

        StoredRecord found = found(rival(first));
        assertThat(found.isRunning()).isTrue();
        assertThat(found.owner()).isEqualTo(first.owner());
        assertThat(found.label()).isEqualTo(first.label());
        assertThat(found.result()).isNull();
    }

    @Test
    void aRepeatFindsTheResultByteForByteWithTheFirstRequestsFacts() {
        Claim first = won(newClaim());
        assertThat(store.complete(first, RESULT)).isTrue();

        for (int repeat = 0; repeat < 2; repeat++) {
            StoredRecord found = found(rival(first));
            assertThat(found.done()).isTrue();
            assertThat(found.result()).isEqualTo(RESULT);
            assertThat(found.fingerprint()).isEqualTo(first.fingerprint());
            assertThat(found.audience()).isEqualTo(first.audience());
            assertThat(found.label().caller()).isEqualTo(first.label().caller());
        }
    }

    @Test
    void keepsAMegabyte() {
        byte[] large = new byte[1 << 20];
        new Random(1).nextBytes(large);
        Claim first = won(newClaim());
        store.complete(first, Bytes.of(large));

        assertThat(found(rival(first)).result()).isEqualTo(Bytes.of(large));
    }

    @Test
    void tellsNoResultFromAnEmptyOneAndLetsTheOwnerReplaceIt() {
        Claim first = won(newClaim());
        store.complete(first, Bytes.EMPTY);
        assertThat(record(first).result()).isEqualTo(Bytes.EMPTY);
        store.complete(first, null);
        assertThat(record(first).result()).isNull();
        assertThat(record(first).done()).isTrue();
        store.complete(first, RESULT);
        assertThat(found(rival(first)).result()).isEqualTo(RESULT);
    }

    @Test
    void everyStepIsSafeToRunTwice() {
        Claim first = won(newClaim());
        assertThat(store.claim(first)).isInstanceOf(ClaimResult.Won.class);
        assertThat(List.of(store.renew(first.lapsed()), store.renew(first.lapsed())))
                .containsOnly(true);
        Claim second = rival(first);
        assertThat(List.of(store.takeOver(second, first.owner()), store.takeOver(second, first.owner())))
                .containsOnly(true);
        assertThat(List.of(store.complete(second, RESULT), store.complete(second, RESULT)))
                .containsOnly(true);
        assertThat(record(first).result()).isEqualTo(RESULT);
    }

    @Test
    void aReleasedKeyIsFreeAndALateReleaseDoesNotTouchItsNextOwner() {
        Claim first = won(newClaim());
        assertThat(store.release(first.id(), first.owner())).isTrue();
        Claim second = won(rival(first));

        assertThat(store.release(first.id(), first.owner())).isFalse();
        assertThat(record(first).owner()).isEqualTo(second.owner());
    }

    @Test
    void onlyTheOwnerWrites() {
        Claim first = won(newClaim());
        Claim other = rival(first);

        assertThat(store.renew(other.lapsed())).isFalse();
        assertThat(store.complete(other, RESULT)).isFalse();
        assertThat(store.release(other.id(), other.owner())).isFalse();
        assertThat(record(first).isRunning()).isTrue();
    }

    @Test
    void aLeaseThatRunsOutLeavesDoubtAndNotAFreeKey() {
        Claim first = won(claim(Duration.ofMillis(50), LONG));
        await().until(() -> record(first).isInDoubt());

        assertThat(found(rival(first)).isInDoubt()).isTrue();
        assertThat(store.findInDoubt("contract", 1000))
                .extracting(StoredRecord::label)
                .contains(first.label());
        assertThat(store.findInDoubt("another application", 1000)).isEmpty();
    }

    @Test
    void theOwnerCanStillRenewAndFinishALapsedClaim() {
        Claim first = won(newClaim());
        store.renew(first.lapsed());
        assertThat(store.renew(first)).isTrue();
        assertThat(record(first).isRunning()).isTrue();

        store.renew(first.lapsed());
        assertThat(store.complete(first, RESULT)).isTrue();
        assertThat(store.renew(first.lapsed())).isFalse();
        assertThat(store.findInDoubt("contract", 1000))
                .extracting(StoredRecord::id)
                .doesNotContain(first.id());
    }

    @Test
    void onlyARecordInDoubtCanBeTakenOverAndThenItsOldOwnerIsShutOut() {
        Claim first = won(newClaim());
        Claim second = rival(first);
        assertThat(store.takeOver(second, first.owner())).isFalse();

        store.renew(first.lapsed());
        assertThat(store.takeOver(second, UUID.randomUUID())).isFalse();
        assertThat(store.takeOver(second, first.owner())).isTrue();

        assertThat(store.renew(first)).isFalse();
        assertThat(store.complete(first, RESULT)).isFalse();
        assertThat(store.release(first.id(), first.owner())).isFalse();
        assertThat(record(first).owner()).isEqualTo(second.owner());

        store.complete(second, RESULT);
        assertThat(store.takeOver(rival(first), second.owner())).isFalse();
    }

    @Test
    void retentionCountsFromCompletionAndAnExpiredRecordIsAbsent() {
        Claim first = won(claim(LONG, Duration.ofMillis(100)));
        assertThat(Duration.between(record(first).readAt(), record(first).expiresAt()))
                .isGreaterThan(Duration.ofMinutes(59));
        store.complete(first, RESULT);
        await().until(() -> store.find(first.id()).isEmpty());

        Claim second = won(rival(first));
        assertThat(record(first).fingerprint()).isEqualTo(second.fingerprint());
        assertThat(record(first).result()).isNull();
    }

    @Test
    void keepsARecordForEver() {
        Claim first = won(claim(LONG, Claim.FOREVER));
        store.complete(first, RESULT);

        assertThat(Duration.between(record(first).readAt(), record(first).expiresAt()))
                .isGreaterThan(Claim.FOREVER.minusMinutes(1));
    }

    @Test
    void manyClaimsAndManyTakeoversEachHaveOneWinner() {
        for (int round = 0; round < 20; round++) {
            Claim id = newClaim();
            List<ClaimResult> results = Threads.together(8, i -> store.claim(rival(id)));
            assertThat(results).filteredOn(ClaimResult.Won.class::isInstance).hasSize(1);

            UUID owner = record(id).owner();
            store.renew(Claim.like(record(id), owner, Duration.ZERO, LONG));
            assertThat(Threads.together(8, i -> store.takeOver(rival(id), owner)))
                    .containsOnlyOnce(true);
        }
    }

    private Claim won(Claim claim) {
        assertThat(store.claim(claim)).isInstanceOf(ClaimResult.Won.class);
        return claim;
    }

    private StoredRecord found(Claim claim) {
        return ((ClaimResult.Found) store.claim(claim)).record();
    }

    private StoredRecord record(Claim claim) {
        return store.find(claim.id()).orElseThrow();
    }

    private static Claim newClaim() {
        return claim(LONG, LONG);
    }

    private static Claim claim(Duration lease, Duration retention) {
        return claim(new Digest().add(Keys.fresh()).full(), lease, retention);
    }

    /** Another attempt on the same id, with another request. */
    private static Claim rival(Claim claim) {
        return claim(claim.id(), LONG, LONG);
    }

    private static Claim claim(Bytes id, Duration lease, Duration retention) {
        String hostile = "'); DROP TABLE idem_record; -- \0\n订单 😀" + Keys.fresh() + "长".repeat(300);
        return new Claim(
                id,
                UUID.randomUUID(),
                new Digest().add(Keys.fresh()).shortened(),
                new Digest().add(Keys.fresh()).full(),
                new Label("contract", "POST /orders/{}", hostile, hostile, "trace"),
                lease,
                retention,
                false);
    }
}
