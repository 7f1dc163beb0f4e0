package io.idem.test;

import io.idem.internal.store.MemoryStore;

/** Here and not beside the store, because this module depends on that one. */
class MemoryStoreTest implements StoreContract, SearchContract, TokenContract {

    private final MemoryStore store = new MemoryStore();

    @Override
    public MemoryStore store() {
        return store;
    }
}
