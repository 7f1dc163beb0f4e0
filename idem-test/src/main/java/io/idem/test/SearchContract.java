package io.idem.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import io.idem.spi.Claim;
import io.idem.spi.Label;
import io.idem.spi.OpenSearch;
import io.idem.spi.SearchableStore;
import io.idem.spi.StoredRecord;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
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
    default void pagesThroughTheRecordsInDoubtWithTheOldestFirst() {
        String namespace = UUID.randomUUID().toString();
        List<Claim> calls = Stream.generate(() -> Claims.labelled(new Label(namespace, "pay", "key", "caller", "")))
                .limit(9)
                .toList();
        calls.forEach(claim -> store().claim(claim.lapsed()));
        store().claim(Claims.labelled(Label.internal(namespace, "lock")).lapsed());
        store().renew(calls.get(7));
        store().complete(calls.get(8), Claims.RESULT);
        // A later write does not make a record younger.
        store().renew(calls.get(0).lapsed());

        List<OpenSearch.Place> listed = new ArrayList<>();
        OpenSearch search = new OpenSearch(namespace, "", "", null);
        for (int size : List.of(3, 3, 1, 0)) {
            List<StoredRecord> page = store().findOldest(search, 3);
            assertThat(page).hasSize(size);
            page.forEach(record -> listed.add(OpenSearch.Place.of(record)));
            search = search.from(listed.get(listed.size() - 1));
        }

        assertThat(listed)
                .isSorted()
                .extracting(OpenSearch.Place::id)
                .containsExactlyInAnyOrderElementsOf(
                        calls.subList(0, 7).stream().map(Claim::id).toList());
    }

    @Test
    default void searchesTheRecordsInDoubtByOperationAndByAPartOfTheKeyOrTheCaller() {
        String namespace = UUID.randomUUID().toString();
        Stream.of(
                        new Label(namespace, "pay", "Order-1", "ann", ""),
                        new Label(namespace, "pay#charge", "order-2", "bob", ""),
                        new Label(namespace, "payout", "100%_'[!]", "Zoë", ""))
                .forEach(label -> store().claim(Claims.labelled(label).lapsed()));
        BiFunction<String, String, List<String>> callers =
                (operation, text) -> store().findOldest(new OpenSearch(namespace, operation, text, null), 10).stream()
                        .map(record -> record.label().caller())
                        .toList();

        assertThat(callers.apply("pay", "")).containsExactlyInAnyOrder("ann", "bob");
        assertThat(callers.apply("", "ORDER-")).containsExactlyInAnyOrder("ann", "bob");
        assertThat(callers.apply("pay", "bo")).containsExactly("bob");
        assertThat(callers.apply("payout", "bo")).isEmpty();
        assertThat(callers.apply("", "%_'[!")).containsExactly("Zoë");
        assertThat(callers.apply("", "%")).containsExactly("Zoë");
        assertThat(callers.apply("", "zoë")).containsExactly("Zoë");
    }

    @Test
    default void listsTheDueRecordsOfSomeOperationsWithTheOldestFirst() {
        String namespace = UUID.randomUUID().toString();
        Claim first = Claims.due(namespace, "refund");
        Claim second = Claims.due(namespace, "pay").withDueAfter(Duration.ofMillis(20));
        Claim third = Claims.due(namespace, "refund").withDueAfter(Duration.ofMillis(40));
        Claim done = Claims.due(namespace, "pay");
        Claim released = Claims.due(namespace, "pay");
        Claim running = Claims.labelled(second.label()).withDueAfter(Duration.ZERO);
        Stream.of(
                        done,
                        released,
                        running,
                        Claims.due(namespace, "pay").withDueAfter(Claims.LONG),
                        Claims.due(namespace, "pay").withDueAfter(null),
                        Claims.due(namespace, "pay").withDueAfter(null).withRetention(Claim.FOREVER),
                        Claims.due(namespace, "ship"),
                        Claims.due(UUID.randomUUID().toString(), "pay"),
                        first,
                        second,
                        third)
                .forEach(store()::claim);
        store().complete(done, Claims.RESULT);
        store().release(released.id(), released.owner());
        Set<String> operations = Set.of("pay", "refund");

        await().untilAsserted(() -> assertThat(store().findDue(namespace, operations, 10))
                .extracting(StoredRecord::id)
                .containsExactly(first.id(), second.id(), third.id()));
        assertThat(store().findDue(namespace, operations, 2))
                .extracting(StoredRecord::id)
                .containsExactly(first.id(), second.id());
        assertThat(store().findDue(namespace, Set.of(), 10)).isEmpty();
    }

    @Test
    default void eachWriteOfARecordSaysAnewWhenItIsDue() {
        String namespace = UUID.randomUUID().toString();
        Claim claim = Claims.due(namespace, "pay");
        Claim next = claim.withOwner(UUID.randomUUID());
        Supplier<List<UUID>> dueOwners = () -> store().findDue(namespace, Set.of("pay"), 10).stream()
                .map(StoredRecord::owner)
                .toList();
        store().claim(claim.withDueAfter(null));

        store().renew(claim.withNote(Claims.RESULT));
        await().until(dueOwners::get, List.of(claim.owner())::equals);

        store().renew(claim.withDueAfter(Claims.LONG));
        StoredRecord postponed = store().find(claim.id()).orElseThrow();
        assertThat(postponed.dueAt())
                .isCloseTo(postponed.leaseUntil().plus(Claims.LONG), within(1, ChronoUnit.SECONDS));
        assertThat(dueOwners.get()).isEmpty();

        store().renew(claim);
        store().renew(claim.withDueAfter(null));
        assertThat(store().find(claim.id()).orElseThrow().dueAt()).isNull();
        assertThat(dueOwners.get()).isEmpty();

        assertThat(store().takeOver(next, claim.owner())).isTrue();
        await().until(dueOwners::get, List.of(next.owner())::equals);

        store().complete(next, Claims.RESULT);
        StoredRecord done = store().find(claim.id()).orElseThrow();
        assertThat(done.expiresAt()).isCloseTo(done.leaseUntil().plus(Claims.LONG), within(1, ChronoUnit.SECONDS));
        assertThat(dueOwners.get()).isEmpty();
    }

    @Test
    default void anErasedRecordIsStillDue() {
        String namespace = UUID.randomUUID().toString();
        Claim claim = Claims.due(namespace, "pay");
        store().claim(claim);

        assertThat(store().erase(namespace, claim.label().caller(), record -> true))
                .containsExactly(claim.id());

        // The second listing shows that the first has not dropped the record from an index for its new owner.
        for (int listing = 0; listing < 2; listing++) {
            await().until(() -> store().findDue(namespace, Set.of("pay"), 10).size() == 1);
        }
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
