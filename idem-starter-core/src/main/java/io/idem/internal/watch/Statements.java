package io.idem.internal.watch;

import io.idem.internal.engine.CallStack;
import io.idem.internal.engine.Effect;
import io.idem.internal.engine.Frame;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ConcurrentLruCache;

/** What all watched connections share: the calls to report to, and the statements that have been read. */
final class Statements {

    /** Longer ones are made for the occasion, and would only fill the cache. */
    private static final int LONGEST_CACHED = 8192;

    /** @param write null if it writes nothing that matters */
    record Reading(Effect.@Nullable Name write, boolean isSingle, boolean commits) {}

    private final CallStack calls;
    private final Harmless harmless;
    private final ConcurrentLruCache<String, Reading> known = new ConcurrentLruCache<>(1024, this::parse);

    Statements(CallStack calls, Harmless harmless) {
        this.calls = calls;
        this.harmless = harmless;
    }

    @Nullable
    Frame frame() {
        return calls.top();
    }

    Reading read(String sql) {
        return sql.length() > LONGEST_CACHED ? parse(sql) : known.get(sql);
    }

    void failed(SQLException failure) {
        failed(calls.top(), failure);
    }

    static void failed(@Nullable Frame frame, Throwable failure) {
        if (frame != null) {
            frame.effects().accountFor(failure);
            if (!frame.isHarmless()) {
                frame.effects().databaseFailed();
            }
        }
    }

    private Reading parse(String text) {
        Sql sql = Sql.of(text);
        Effect.Name write = sql.writes().stream()
                .filter(table -> !harmless.isTable(table))
                .findFirst()
                .map(table -> new Effect.Name("write to " + table, "idem.safe-to-repeat.tables=" + table))
                .orElse(null);
        return new Reading(write, sql.isSingle(), sql.commits());
    }
}
