package io.idem.spi;

import java.util.List;
import java.util.function.Predicate;

/** A store that can list records for operators. With any other, they find a record by its key or its id only. */
public interface SearchableStore extends IdempotencyStore {

    /** Lists the records in doubt whose label {@linkplain Label#isCallIn is a call's in this namespace}. */
    List<StoredRecord> findInDoubt(String namespace, int limit);

    /**
     * Lists the records whose label {@linkplain Label#hasKeyOf has that key}. It may read the whole store.
     *
     * @param hasItsId picks them out in a store that drops those texts from a done record
     */
    List<StoredRecord> findByKey(Label wanted, Predicate<StoredRecord> hasItsId, int limit);
}
