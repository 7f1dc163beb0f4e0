package io.idem.internal.watch;

import io.idem.internal.config.Occasionally;
import io.idem.internal.effect.Effect;
import io.idem.internal.effect.EffectFrame;
import io.idem.internal.sql.KnownFunctions;
import io.idem.internal.sql.Sql;
import io.idem.internal.sql.Vendor;
import io.idem.internal.work.Body;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.util.ConcurrentLruCache;

/** What all watched connections share: the calls to report to, the statements that have been read, and what is known of stored functions. */
final class Statements {

    private static final Logger log = LoggerFactory.getLogger(Statements.class);

    /** Longer statements are made for the occasion, and would only fill the cache. */
    private static final int LONGEST_CACHED = 8192;

    private record Text(String sql, Vendor vendor) {}

    private final EffectFrame.Source calls;
    private final Harmless harmless;
    private final ConcurrentLruCache<Text, Sql> known = new ConcurrentLruCache<>(1024, this::parse);
    private final ConcurrentLruCache<Object, KnownFunctions> databases =
            new ConcurrentLruCache<>(1024, database -> newKnownFunctions());
    private final AtomicLong definitions = new AtomicLong();
    private final Occasionally lookUpWarning = new Occasionally();

    Statements(EffectFrame.Source calls, Harmless harmless) {
        this.calls = calls;
        this.harmless = harmless;
    }

    @Nullable
    EffectFrame frame() {
        return calls.top();
    }

    @Nullable
    Object runHarmless(Body work) throws Throwable {
        EffectFrame frame = calls.top();
        return frame == null ? work.run() : frame.harmless().runInside(work);
    }

    /** Leaves out the tables and functions that are safe to repeat. */
    Sql read(String sql, Vendor vendor) {
        Text text = new Text(sql, vendor);
        return sql.length() > LONGEST_CACHED ? parse(text) : known.get(text);
    }

    private Sql parse(Text text) {
        return Sql.of(text.sql(), text.vendor()).without(harmless::isTable);
    }

    /** @param database equal for the connections that lead to the same functions */
    KnownFunctions functionsOf(Object database) {
        return databases.get(database);
    }

    KnownFunctions newKnownFunctions() {
        return new KnownFunctions(System::nanoTime, definitions::get);
    }

    void functionsMayHaveChanged() {
        definitions.incrementAndGet();
    }

    void lookUpFailed(Throwable failure) {
        if (lookUpWarning.isDue()) {
            log.warn(
                    "idem could not ask the database for its stored functions, so it counts a statement as a write: {}",
                    failure.toString());
        }
    }

    /** Returns false for a statement that is a write whatever its functions do, and whatever it reports. */
    static boolean dependsOnFunctions(Sql sql) {
        return sql.writes().isEmpty() || sql.reportsItsRows();
    }

    /** Returns null for a read. */
    static Effect.@Nullable Name nameOfWrite(Sql sql, @Nullable String writingFunction) {
        String target = sql.writes().isEmpty() ? writingFunction : sql.writes().get(0);
        return target == null ? null : new Effect.Name("write to " + target, "idem.safe-to-repeat.tables=" + target);
    }

    static Effect.Name nameOfUnseenWrite(String through) {
        return new Effect.Name("write through " + through, "");
    }

    /** idem's own claim on MariaDB is a block, which runs as harmless work and does not commit. */
    static boolean mayCommit(Sql sql, @Nullable EffectFrame frame) {
        return sql.commit() == Sql.Commit.MAYBE_IN_BLOCK
                ? frame == null || !frame.isHarmless()
                : sql.commit() != Sql.Commit.NEVER;
    }

    void failed(SQLException failure) {
        failed(calls.top(), failure);
    }

    static void failed(@Nullable EffectFrame frame, Throwable failure) {
        if (frame != null) {
            frame.accountFor(failure);
            if (!frame.isHarmless()) {
                frame.databaseFailed();
            }
        }
    }
}
