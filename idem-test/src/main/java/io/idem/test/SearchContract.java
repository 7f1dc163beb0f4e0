package io.idem.test;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.spi.Claim;
import io.idem.spi.Label;
import io.idem.spi.SearchableStore;
import io.idem.spi.StoredRecord;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a {@link SearchableStore} must do. */
public interface SearchContract {

    /** The store under test. */
    SearchableStore store();

    @Test
    default void listsTheRecordsInDoubtOfOneNamespaceWithoutIdemsOwn() {
        String namespace = UUID.randomUUID().toString();
        List<Claim> calls = Stream.generate(() -> Claims.labelled(new Label(namespace, "pay", "key", "caller", "")))
                .limit(4)
                .toList();
        Claim lock = Claims.labelled(Label.internal(namespace, "lock"));
        Claim foreign = Claims.labelled(new Label("another application", "pay", "key", "", ""));
        Stream.concat(calls.stream(), Stream.of(lock, foreign)).forEach(claim -> store().claim(claim.lapsed()));
        store().renew(calls.get(2));
        store().complete(calls.get(3), Claims.RESULT);

        assertThat(store().findInDoubt(namespace, 10))
                .allSatisfy(record ->
                        assertThat(record.label()).isEqualTo(calls.get(0).label()))
                .extracting(StoredRecord::id)
                .containsExactlyInAnyOrder(calls.get(0).id(), calls.get(1).id());
        assertThat(store().findInDoubt(namespace, 1)).hasSize(1);
    }

    @Test
    default void findsEveryCallersRecordOfAKeyWhetherRunningOrDone() {
        String key = "%_*" + UUID.randomUUID();
        Claim running = Claims.labelled(new Label(Claims.NAMESPACE, "pay", key, "one", ""));
        Claim done = Claims.labelled(new Label(Claims.NAMESPACE, "pay", key, "two", ""));
        Claim other = Claims.labelled(new Label(Claims.NAMESPACE, "refund", key, "one", ""));
        List.of(running, done, other).forEach(store()::claim);
        store().complete(done, Claims.RESULT);
        Label wanted = new Label(Claims.NAMESPACE, "pay", key, "", "");
        Predicate<StoredRecord> hasItsId =
                record -> List.of(running.id(), done.id()).contains(record.id());

        assertThat(store().findByKey(wanted, hasItsId, 10))
                .extracting(StoredRecord::id)
                .containsExactlyInAnyOrder(running.id(), done.id());
        assertThat(store().findByKey(wanted, hasItsId, 1)).hasSize(1);
    }

    @Test
    default void erasingLeavesARecordWithoutItsResultOrItsCallersTexts() {
        String caller = "100%_" + UUID.randomUUID();
        Claim done = Claims.labelled(new Label(Claims.NAMESPACE, "pay", "key", caller, "trace"));
        Claim inDoubt = Claims.labelled(new Label(Claims.NAMESPACE, "pay", "key", caller + "#1", "trace"))
                .withNote(Claims.RESULT)
                .lapsed();
        Claim spared = Claims.labelled(new Label(Claims.NAMESPACE, "pay", "key", caller + "#2", "trace"));
        Claim another = Claims.labelled(new Label(Claims.NAMESPACE, "pay", "key", caller.replace('_', 'x'), "trace"));
        List.of(done, inDoubt, spared, another).forEach(store()::claim);
        List.of(done, another).forEach(claim -> store().complete(claim, Claims.RESULT));

        assertThat(store().erase(Claims.NAMESPACE, caller, record -> !record.isRunning()))
                .containsExactlyInAnyOrder(done.id(), inDoubt.id());

        for (Claim erased : List.of(done, inDoubt)) {
            assertThat(store().complete(erased, Claims.RESULT))
                    .as("a late write")
                    .isFalse();
            StoredRecord left = store().find(erased.id()).orElseThrow();
            assertThat(left.result()).isNull();
            assertThat(left.label().key() + left.label().caller() + left.label().traceId())
                    .isEmpty();
            assertThat(left.fingerprint()).isEqualTo(erased.fingerprint());
            assertThat(left.audience()).isEqualTo(erased.audience());
            assertThat(left.note()).isEqualTo(erased.note());
            assertThat(left.isInDoubt()).isEqualTo(erased.equals(inDoubt));
            assertThat(left.expiresAt()).isAfter(left.readAt().plus(Claims.LONG.dividedBy(2)));
        }
        assertThat(store().find(spared.id()).map(StoredRecord::label)).contains(spared.label());
        assertThat(store().find(another.id()).map(StoredRecord::result)).contains(Claims.RESULT);
    }
}
