package io.idem.spi;

import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** A store that can list records for operators. With any other, they find a record by its key or its id only. */
public interface SearchableStore extends IdempotencyStore {

    /** Lists the records in doubt whose label {@linkplain Label#isCallIn is a call's in this namespace}. */
    List<StoredRecord> findInDoubt(String namespace, int limit);

    /**
     * Lists the oldest records that {@linkplain OpenSearch#matches match}, in the order of their places. The list may have
     * further records that a lenient collation has let through, and is shorter than the limit only if no more follow. This
     * default reads all records in doubt each time, so override it if there may be many of those.
     */
    default List<StoredRecord> findOldest(OpenSearch search, int limit) {
        return findInDoubt(search.namespace(), Integer.MAX_VALUE).stream()
                .filter(search::matches)
                .sorted(Comparator.comparing(OpenSearch.Place::of))
                .limit(limit)
                .toList();
    }

    /**
     * Lists the records of these operations that are {@linkplain StoredRecord#isDue due} for the finisher, those that have
     * been due the longest first. The finisher asks every few seconds. This default reads all records in doubt each time,
     * so override it if there may be many of those.
     */
    default List<StoredRecord> findDue(String namespace, Set<String> operations, int limit) {
        return findInDoubt(namespace, Integer.MAX_VALUE).stream()
                .filter(record ->
                        record.isDue() && operations.contains(record.label().operation()))
                .sorted(Comparator.comparing(StoredRecord::expiresAt))
                .limit(limit)
                .toList();
    }

    /**
     * Lists the records whose label {@linkplain Label#hasKeyOf has that key}. It may read the whole store.
     *
     * @param hasItsId picks them out in a store that drops those texts from a done record
     */
    List<StoredRecord> findByKey(Label wanted, Predicate<StoredRecord> hasItsId, int limit);

    /**
     * Takes the result, the key, the caller and the trace id out of records, also expired ones that are still there. Each
     * gets a new owner, and keeps its state, its note and its times. One that changes meanwhile is passed over.
     *
     * @param chosen is asked about each record of the namespace whose caller starts with that text
     * @return the ids of the erased records
     */
    List<Bytes> erase(String namespace, String callerStart, Predicate<StoredRecord> chosen);
}
