package io.idem.test;

import static io.idem.test.Claims.LONG;
import static io.idem.test.Claims.RESULT;
import static io.idem.test.Claims.claim;
import static io.idem.test.Claims.newClaim;
import static io.idem.test.Claims.rival;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.StoredRecord;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** What every {@link IdempotencyStore} must do. The store need not be empty: each test has ids of its own. */
public interface StoreContract {

    /** The store under test. */
    IdempotencyStore store();

    @Test
    default void theFirstClaimWinsAndTheNextFindsItRunning() {
        Claim first = newClaim();
        assertThat(store().find(first.id())).isEmpty();
        assertThat(store().claim(first)).isInstanceOf(ClaimResult.Won.class);

        StoredRecord found = found(rival(first));
        assertThat(found.isRunning()).isTrue();
        assertThat(found.owner()).isEqualTo(first.owner());
        assertThat(found.label()).isEqualTo(first.label());
        assertThat(found.result()).isNull();
    }

    @Test
    default void aRepeatFindsTheResultByteForByteWithTheFirstRequestsFacts() {
        Claim first = won(newClaim());
        assertThat(store().complete(first, RESULT)).isTrue();

        for (int repeat = 0; repeat < 2; repeat++) {
            StoredRecord found = found(rival(first));
            assertThat(found.isDone()).isTrue();
            assertThat(found.result()).isEqualTo(RESULT);
            assertThat(found.fingerprint()).isEqualTo(first.fingerprint());
            assertThat(found.audience()).isEqualTo(first.audience());
            assertThat(found.label().caller()).isEqualTo(first.label().caller());
        }
    }

    @Test
    default void keepsAMegabyte() {
        byte[] large = new byte[1 << 20];
        new Random(1).nextBytes(large);
        Claim first = won(newClaim());
        store().complete(first, Bytes.of(large));

        assertThat(found(rival(first)).result()).isEqualTo(Bytes.of(large));
    }

    @Test
    default void keepsThatThereIsNoResultAndLetsTheOwnerReplaceIt() {
        Claim first = won(newClaim());

        store().complete(first, null);
        assertThat(record(first).result()).isNull();
        assertThat(record(first).isDone()).isTrue();
        store().complete(first, RESULT);
        assertThat(found(rival(first)).result()).isEqualTo(RESULT);
    }

    @Test
    default void everyStepIsSafeToRunTwice() {
        Claim first = won(newClaim());
        assertThat(store().claim(first)).isInstanceOf(ClaimResult.Won.class);
        assertThat(List.of(store().renew(first.lapsed()), store().renew(first.lapsed())))
                .containsOnly(true);
        Claim second = rival(first);
        assertThat(List.of(store().takeOver(second, first.owner()), store().takeOver(second, first.owner())))
                .containsOnly(true);
        assertThat(List.of(store().complete(second, RESULT), store().complete(second, RESULT)))
                .containsOnly(true);
        assertThat(record(first).result()).isEqualTo(RESULT);
    }

    @Test
    default void aReleasedKeyIsFreeAndALateReleaseDoesNotTouchItsNextOwner() {
        Claim first = won(newClaim());
        assertThat(store().release(first.id(), first.owner())).isTrue();
        Claim second = won(rival(first));

        assertThat(store().release(first.id(), first.owner())).isFalse();
        assertThat(record(first).owner()).isEqualTo(second.owner());
    }

    @Test
    default void onlyTheOwnerWrites() {
        Claim first = won(newClaim());
        Claim other = rival(first);

        assertThat(store().renew(other.lapsed())).isFalse();
        assertThat(store().complete(other, RESULT)).isFalse();
        assertThat(store().release(other.id(), other.owner())).isFalse();
        assertThat(record(first).isRunning()).isTrue();
    }

    @Test
    default void aLeaseThatRunsOutLeavesDoubtAndNotAFreeKey() {
        Claim first = won(claim(Duration.ofMillis(50), LONG));
        await().until(() -> record(first).isInDoubt());

        assertThat(found(rival(first)).isInDoubt()).isTrue();
    }

    @Test
    default void theOwnerCanStillRenewAndFinishALapsedClaim() {
        Claim first = won(newClaim());
        store().renew(first.lapsed());
        assertThat(store().renew(first)).isTrue();
        assertThat(record(first).isRunning()).isTrue();

        store().renew(first.lapsed());
        assertThat(store().complete(first, RESULT)).isTrue();
        assertThat(store().renew(first.lapsed())).isFalse();
    }

    @Test
    default void onlyARecordInDoubtCanBeTakenOverAndThenItsOldOwnerIsShutOut() {
        Claim first = won(newClaim());
        Claim second = rival(first);
        assertThat(store().takeOver(second, first.owner())).isFalse();

        store().renew(first.lapsed());
        assertThat(store().takeOver(second, UUID.randomUUID())).isFalse();
        assertThat(store().takeOver(second, first.owner())).isTrue();

        assertThat(store().renew(first)).isFalse();
        assertThat(store().complete(first, RESULT)).isFalse();
        assertThat(store().release(first.id(), first.owner())).isFalse();
        assertThat(record(first).owner()).isEqualTo(second.owner());

        store().complete(second, RESULT);
        assertThat(store().takeOver(rival(first), second.owner())).isFalse();
    }

    @Test
    default void retentionCountsFromCompletionAndAnExpiredRecordIsAbsent() {
        Claim first = won(claim(LONG, Duration.ofMillis(100)));
        assertThat(Duration.between(record(first).readAt(), record(first).expiresAt()))
                .isGreaterThan(Duration.ofMinutes(59));
        store().complete(first, RESULT);
        await().until(() -> store().find(first.id()).isEmpty());

        Claim second = won(rival(first));
        assertThat(record(first).fingerprint()).isEqualTo(second.fingerprint());
        assertThat(record(first).result()).isNull();
    }

    @Test
    default void anExpiredRecordIsAbsentForItsOwnerToo() {
        Claim first = won(claim(Duration.ofMillis(1), Duration.ofMillis(1)));
        await().until(() -> store().find(first.id()).isEmpty());
        Claim longer =
                new Claim(first.id(), first.owner(), first.fingerprint(), first.audience(), first.label(), LONG, LONG);

        assertThat(store().renew(longer)).isFalse();
        assertThat(store().complete(longer, RESULT)).isFalse();
        assertThat(store().takeOver(rival(first), first.owner())).isFalse();
        assertThat(store().release(first.id(), first.owner())).isFalse();
        assertThat(store().find(first.id())).isEmpty();

        won(longer);
        assertThat(record(first).isRunning()).isTrue();
    }

    @Test
    default void aNoteStaysUntilAnotherIsWrittenOrTheRecordIsDoneOrTakenOver() {
        Bytes longer = Bytes.of("note".repeat(20_000).getBytes(StandardCharsets.UTF_8));
        Claim first = won(newClaim().withNote(RESULT));
        assertThat(record(first).note()).isEqualTo(RESULT);
        assertThat(record(first).result()).isNull();

        store().renew(first.withNote(longer));
        store().renew(first.lapsed().withNote(null));
        assertThat(record(first).note()).isEqualTo(longer);

        Claim second = rival(first);
        store().takeOver(second, first.owner());
        assertThat(record(first).note()).isNull();

        store().renew(second.withNote(RESULT));
        store().complete(second, null);
        assertThat(record(first).note()).isNull();
        assertThat(record(first).result()).isNull();
    }

    @Test
    default void keepsARecordForEver() {
        Claim first = won(claim(LONG, Claim.FOREVER));
        store().complete(first, RESULT);

        assertThat(Duration.between(record(first).readAt(), record(first).expiresAt()))
                .isGreaterThan(Claim.FOREVER.minusMinutes(1));
    }

    @Test
    default void manyClaimsAndManyTakeoversEachHaveOneWinner() {
        for (int round = 0; round < 20; round++) {
            Claim id = newClaim();
            List<ClaimResult> results = Claims.together(8, () -> store().claim(rival(id)));
            assertThat(results).filteredOn(ClaimResult.Won.class::isInstance).hasSize(1);

            UUID owner = record(id).owner();
            store().renew(Claim.like(record(id), owner, Duration.ZERO, LONG));
            assertThat(Claims.together(8, () -> store().takeOver(rival(id), owner)))
                    .containsOnlyOnce(true);
        }
    }

    private Claim won(Claim claim) {
        assertThat(store().claim(claim)).isInstanceOf(ClaimResult.Won.class);
        return claim;
    }

    private StoredRecord found(Claim claim) {
        return ((ClaimResult.Found) store().claim(claim)).record();
    }

    private StoredRecord record(Claim claim) {
        return store().find(claim.id()).orElseThrow();
    }
}
