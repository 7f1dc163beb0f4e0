package io.idem.internal.catalog;

import io.idem.internal.key.Identity;
import io.idem.internal.observation.CallListener;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Counts each operation's calls on this node since its start. It needs no meter registry. */
public final class Counts implements CallListener {

    /** The lambda API could be given a new name for each call. */
    private static final int MAX_OPERATIONS = 10_000;

    /** The span of one operation's calls, which needs no state for a single call. */
    private record Counters(LongAdder returned, LongAdder threw, LongAdder replayed, LongAdder refused)
            implements Span {

        Counters() {
            this(new LongAdder(), new LongAdder(), new LongAdder(), new LongAdder());
        }

        @Override
        public void ended(@Nullable Identity identity, boolean ran, @Nullable Throwable failure) {
            if (ran) {
                (failure == null ? returned : threw).increment();
            } else {
                (failure == null ? replayed : refused).increment();
            }
        }
    }

    private final Map<String, Counters> byOperation = new ConcurrentHashMap<>();

    @Override
    public Span started(String operation) {
        Counters counters = byOperation.get(operation);
        if (counters != null) {
            return counters;
        }
        return byOperation.size() < MAX_OPERATIONS
                ? byOperation.computeIfAbsent(operation, name -> new Counters())
                : Span.NONE;
    }

    public Set<String> operations() {
        return Set.copyOf(byOperation.keySet());
    }

    /** How many calls have run and returned, have run and thrown, were replayed, and were refused. */
    public Map<String, Long> of(String operation) {
        Counters counters = byOperation.getOrDefault(operation, new Counters());
        Map<String, Long> counts = new LinkedHashMap<>();
        counts.put("returned", counters.returned.sum());
        counts.put("threw", counters.threw.sum());
        counts.put("replayed", counters.replayed.sum());
        counts.put("refused", counters.refused.sum());
        return counts;
    }
}
