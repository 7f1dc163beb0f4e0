package io.idem.internal.journal;

import io.idem.internal.key.Identity;
import io.idem.internal.store.Refuse;
import io.idem.spi.Bytes;
import io.idem.spi.IdempotencyStore;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One run's step keys, and the watched requests that have carried those which were handed out outside a step. */
final class StepKeys {

    /** One request with a step key in a header. */
    private static final class Use {

        private volatile boolean refused;

        /** The other service has refused the request, or the request has never left. */
        void refused() {
            refused = true;
        }
    }

    private record Issued(String key, List<Use> uses) {}

    private final Identity call;
    private final Supplier<IdempotencyStore> store;
    private final Map<String, String> keys = new ConcurrentHashMap<>(0);
    private final Map<String, Issued> byName = new ConcurrentHashMap<>(0);
    private volatile @Nullable Bytes callSalt;

    StepKeys(Identity call, Supplier<IdempotencyStore> store) {
        this.call = call;
        this.store = store;
    }

    /** The first time for each name, this asks the store for the salts. */
    String keyOf(String name) {
        String known = keys.get(name);
        return known != null ? known : Refuse.ifStoreFails(() -> readAgain(name));
    }

    String readAgain(String name) {
        call.requireKey();
        Salts salts = new Salts(store.get());
        Bytes ofCall = callSalt;
        if (ofCall == null) {
            ofCall = salts.of(call.id());
            callSalt = ofCall;
        }
        String key = call.stepKey(name, ofCall, salts.of(Identity.stepId(call.id(), call.fingerprint(), name)));
        keys.put(name, key);
        return key;
    }

    /** A step with {@code undoFor} has a key that is not computed from its call. */
    void replace(String name, String randomKey) {
        keys.put(name, randomKey);
    }

    /** From now on, watched requests are searched for this key. */
    void follow(String name) {
        byName.putIfAbsent(name, new Issued(keyOf(name), new CopyOnWriteArrayList<>()));
    }

    /** Returns what to call if the request is refused, or null if no header has one of the keys. A header may quote the key, or put a prefix before it. */
    @Nullable
    Runnable useIn(Collection<? extends Collection<String>> headers) {
        List<Issued> carried = byName.values().stream()
                .filter(issued ->
                        headers.stream().flatMap(Collection::stream).anyMatch(value -> value.contains(issued.key())))
                .toList();
        if (carried.isEmpty()) {
            return null;
        }
        Use use = new Use();
        carried.forEach(issued -> issued.uses().add(use));
        return use::refused;
    }

    /** Whether watched requests have carried the key of this name, and all of them were refused. */
    boolean wasRefused(String name) {
        Issued issued = byName.get(name);
        return issued != null
                && !issued.uses().isEmpty()
                && issued.uses().stream().allMatch(use -> use.refused);
    }
}
