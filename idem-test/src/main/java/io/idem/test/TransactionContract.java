package io.idem.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import io.idem.spi.TransactionalStore;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.support.TransactionOperations;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** What a {@link TransactionalStore} must do. */
public interface TransactionContract {

    /** The store under test. */
    TransactionalStore store();

    /** Runs transactions on the store's database. */
    TransactionOperations transactions();

    @Test
    default void aRecordCommitsWithItsTransactionAndIsBusyUntilThen() {
        Claim claim = Claims.newClaim();
        transactions().executeWithoutResult(status -> {
            assertThat(TransactionSynchronizationManager.hasResource(store().transactionResource()))
                    .isTrue();
            assertThat(joined().claim(claim.lapsed())).isInstanceOf(ClaimResult.Won.class);
            assertThat(joined().complete(claim, Claims.RESULT)).isTrue();

            assertThat(elsewhere(() -> store().claim(Claims.rival(claim)))).isEqualTo(ClaimResult.BUSY);
            assertThat(elsewhere(() -> store().find(claim.id()))).isEmpty();
        });

        assertThat(store().find(claim.id()).map(StoredRecord::result)).contains(Claims.RESULT);
    }

    @Test
    default void aRollbackUndoesAClaimAndATakeOver() {
        Claim fresh = Claims.newClaim();
        Claim inDoubt = Claims.newClaim();
        store().claim(inDoubt.lapsed());

        transactions().executeWithoutResult(status -> {
            joined().claim(fresh.lapsed());
            assertThat(joined().takeOver(Claims.rival(inDoubt), inDoubt.owner()))
                    .isTrue();
            status.setRollbackOnly();
        });

        assertThat(store().find(fresh.id())).isEmpty();
        assertThat(store().find(inDoubt.id()).map(StoredRecord::owner)).contains(inDoubt.owner());
    }

    @Test
    default void meetingAnothersRecordLeavesTheTransactionAbleToCommit() {
        Claim first = Claims.newClaim();
        Claim own = Claims.newClaim();
        transactions().executeWithoutResult(status -> {
            joined().claim(first.lapsed());
            ClaimResult met =
                    elsewhere(() -> Objects.requireNonNull(transactions().execute(other -> {
                        joined().claim(own.lapsed());
                        return joined().claim(Claims.rival(first));
                    })));
            assertThat(met).isEqualTo(ClaimResult.BUSY);
        });

        assertThat(store().find(own.id())).isPresent();
    }

    @Test
    default void aMarkIsWrittenBesideAnOpenClaimAndTheNextClaimFindsIt() {
        for (boolean first : List.of(true, false)) {
            Claim claim = Claims.newClaim();
            Claim mark = Claims.newClaim().withNote(Claims.RESULT);
            transactions().executeWithoutResult(status -> {
                assertThat(markOf(joined().claim(claim.lapsed(), mark.id(), first)))
                        .isEmpty();
                assertThat(store().beside().claim(mark)).isInstanceOf(ClaimResult.Won.class);
                status.setRollbackOnly();
            });

            transactions().executeWithoutResult(status -> {
                assertThat(markOf(joined().claim(Claims.rival(claim), mark.id(), first)))
                        .contains(Claims.RESULT);
                assertThat(elsewhere(() -> store().beside().renew(mark))).isTrue();
                status.setRollbackOnly();
            });
            assertThat(markOf(store().claim(Claims.rival(claim), mark.id()))).contains(Claims.RESULT);
            assertThat(store().claim(Claims.rival(claim), mark.id())).isInstanceOf(ClaimResult.Found.class);
        }
    }

    @Test
    default void aClaimOverAnExpiredRecordFindsTheMarkUnlessThatHasExpiredToo() {
        Claim expired = Claims.claim(Duration.ZERO, Duration.ofMillis(1));
        Claim expiredMark = Claims.claim(Duration.ZERO, Duration.ofMillis(1)).withNote(Claims.RESULT);
        Claim mark = Claims.newClaim().withNote(Claims.RESULT);
        List.of(expired, expiredMark, mark).forEach(store()::claim);
        await().until(() -> store().find(expiredMark.id()).isEmpty());

        assertThat(markOf(store().claim(Claims.rival(expired), mark.id()))).contains(Claims.RESULT);
        assertThat(markOf(store().claim(Claims.newClaim(), expiredMark.id()))).isEmpty();
    }

    private static Optional<Bytes> markOf(ClaimResult won) {
        return Optional.ofNullable(((ClaimResult.Won) won).mark()).map(StoredRecord::note);
    }

    @Test
    default void aRecordDoesNotExpireInsideItsOwnTransaction() {
        Claim claim = Claims.claim(Duration.ZERO, Duration.ofMillis(1));
        transactions().executeWithoutResult(status -> {
            joined().claim(claim);
            await().pollDelay(Duration.ofMillis(20)).until(() -> true);

            assertThat(joined().complete(claim, Claims.RESULT)).isTrue();
        });
    }

    @Test
    default void aResultCanFollowItsCommit() {
        Claim claim = Claims.newClaim();
        transactions().executeWithoutResult(status -> {
            joined().claim(claim.lapsed());
            assertThat(joined().completeAheadOfResult(claim)).isTrue();
        });
        StoredRecord ahead = store().find(claim.id()).orElseThrow();

        assertThat(ahead.state()).isEqualTo(StoredRecord.State.RESULT_TO_FOLLOW);
        assertThat(ahead.result()).isNull();
        assertThat(store().complete(claim, null)).isTrue();
        assertThat(store().find(claim.id()).map(StoredRecord::state)).contains(StoredRecord.State.DONE);
    }

    @Test
    default void onlyTheOwnerCanHoldARecordForItsCommit() {
        Claim claim = Claims.newClaim();
        store().claim(claim.lapsed());

        transactions().executeWithoutResult(status -> {
            assertThat(joined().holdForCommit(Claims.rival(claim))).isFalse();
            assertThat(joined().holdForCommit(claim)).isTrue();
        });

        assertThat(store().takeOver(Claims.rival(claim), claim.owner())).isTrue();
        transactions()
                .executeWithoutResult(
                        status -> assertThat(joined().holdForCommit(claim)).isFalse());
    }

    @Test
    default void aRecordThatIsDoneInTheOpenTransactionCanBeHeldForItsCommit() {
        Claim claim = Claims.newClaim();

        transactions().executeWithoutResult(status -> {
            joined().claim(claim.lapsed());
            joined().complete(claim, null);
            assertThat(joined().holdForCommit(claim)).isTrue();
        });
    }

    @Test
    default void aStoreThatSaysItLocksNothingLetsTheOwnerFinishMeanwhile() {
        Claim first = Claims.newClaim();
        store().claim(first);

        transactions().executeWithoutResult(status -> {
            assertThat(joined().claim(Claims.rival(first))).isInstanceOf(ClaimResult.Found.class);
            assertThat(joined().locksWhatItFinds() || elsewhere(() -> store().complete(first, null)))
                    .isTrue();
        });
    }

    @Test
    default void aFailureThatIsNotTheDatabasesDoomsNothing() {
        assertThat(joined().isDoomed(StoreException.notApplied("No connection", null)))
                .isFalse();
    }

    private TransactionalStore.InTransaction joined() {
        return store().inTransaction();
    }

    private static <T> T elsewhere(Supplier<T> work) {
        return Claims.together(1, work).get(0);
    }
}
