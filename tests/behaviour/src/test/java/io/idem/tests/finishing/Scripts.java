package io.idem.tests.finishing;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Holds what a guarded method does for each key. A test cannot pass that as an argument, because arguments are stored. */
class Scripts {

    interface Script {
        /** The runs of a key are counted from 1. */
        Object run(int run) throws Exception;
    }

    private final Map<String, Script> scripts = new ConcurrentHashMap<>();
    private final Map<String, Integer> runs = new ConcurrentHashMap<>();

    void set(String key, Script script) {
        scripts.put(key, script);
    }

    Object run(String key) throws Exception {
        return scripts.get(key).run(runs.merge(key, 1, Integer::sum));
    }

    int runs(String key) {
        return runs.getOrDefault(key, 0);
    }
}
