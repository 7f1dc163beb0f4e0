package io.idem.internal.operator;

import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The types of the results of the operations that this node has. */
public final class ResultTypes {

    /** The lambda API could be given a new name for each call. */
    private static final int MAX_OPERATIONS = 10_000;

    private final Map<String, Set<Type>> byOperation = new ConcurrentHashMap<>();

    public void add(String operation, Type type) {
        Set<Type> types = byOperation.get(operation);
        if (types == null && byOperation.size() < MAX_OPERATIONS) {
            types = byOperation.computeIfAbsent(operation, name -> ConcurrentHashMap.newKeySet());
        }
        if (types != null && !types.contains(type)) {
            types.add(type);
        }
    }

    /** Several methods may be one operation. The list is empty if this node has not met the operation. */
    List<Type> of(String operation) {
        return List.copyOf(byOperation.getOrDefault(operation, Set.of()));
    }
}
