package io.idem.internal.table;

import io.idem.internal.rules.DatabaseFailures;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoredRecord;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.util.CollectionUtils;

/**
 * An insert would wait for another transaction's uncommitted row, so whoever writes a row first tries an advisory lock
 * on its id, which lasts as long as the transaction. {@link AdvisoryLocks} bounds their number.
 */
public final class PostgresDialect extends Dialect {

    private static final String SERIALIZATION_FAILURE = "40001";
    public static final String IN_FAILED_TRANSACTION = "25P02";

    /** A statement by itself, and inside a savepoint that is sent in the same round trip. */
    private record Guarded(String alone, String joined) {
        static Guarded of(String before, String statement) {
            return new Guarded(
                    before + statement, before + "SAVEPOINT idem; " + statement + "; RELEASE SAVEPOINT idem");
        }
    }

    private final Guarded claim;
    private final Guarded claimWithMark;
    private final String claimThenLook;
    private final Guarded replace;
    private final Guarded hold;
    private final String replaceByRowLock;
    private final String holdByRowLock;
    private final AdvisoryLocks locks;
    private final Placeholders placeholders;
    private final boolean serializable;
    private final @Nullable Reservations reservations;

    public PostgresDialect(String table, Session probe) throws SQLException {
        super(statements(table));
        claim = Guarded.of("", """
                WITH found AS (SELECT %2$s FROM %1$s WHERE id = ?), \
                won AS (INSERT INTO %1$s (%3$s) SELECT %4$s \
                WHERE CASE WHEN EXISTS (SELECT FROM found) THEN false ELSE pg_try_advisory_xact_lock(?) END \
                ON CONFLICT (id) DO NOTHING RETURNING %2$s) \
                SELECT * FROM won UNION ALL SELECT * FROM found\
                """.formatted(table, sql.row, Statements.COLUMNS, sql.values));
        claimWithMark = Guarded.of(
                "",
                claim.alone() + " UNION ALL " + sql.select
                        + " AND NOT EXISTS (SELECT FROM found WHERE expires_at > read_at)");
        claimThenLook = claim.alone() + "; COMMIT; " + sql.select;
        serializable = probe.isolation() == Connection.TRANSACTION_SERIALIZABLE;
        // FOR UPDATE is what a fence's FOR KEY SHARE conflicts with. A bare UPDATE, such as a renewal, passes it.
        replace = Guarded.of("", replaceIf("pg_try_advisory_xact_lock(?)"));
        // A fence may hold the advisory lock alone, so this tries that lock too, and gives it back in the same
        // expression.
        replaceByRowLock = replaceIf("CASE WHEN pg_try_advisory_lock(?) THEN pg_advisory_unlock(?) ELSE false END");
        holdByRowLock = sql.selectOwner + " FOR KEY SHARE";
        // The advisory lock holds off a takeover even where this transaction's snapshot is older than the row.
        hold = Guarded.of("SELECT pg_advisory_xact_lock_shared(?); ", holdByRowLock);
        reservations = Reservations.workOn(probe) ? new Reservations(this) : null;
        locks = new AdvisoryLocks(probe);
        placeholders = new Placeholders(sql, locks);
    }

    private String replaceIf(String lockIsFree) {
        return sql.replace
                + "WHERE id = (SELECT id FROM %s WHERE %s AND %s FOR UPDATE SKIP LOCKED) RETURNING owner"
                        .formatted(sql.table, sql.replaceable, lockIsFree);
    }

    @Override
    Placeholders placeholders() {
        return placeholders;
    }

    @Override
    @Nullable
    Reservations reservations() {
        return reservations;
    }

    public static Statements statements(String table) {
        return new Statements(table, "statement_timestamp()", "statement_timestamp() + ? * interval '1 millisecond'");
    }

    @Override
    public String schema() {
        return "schema-postgresql.sql";
    }

    @Override
    public Optional<StoredRecord> insertOrRead(Session session, Claim bid) throws SQLException {
        return run(session, claim, claimParameters(bid), this::record).stream().findFirst();
    }

    @Override
    public Met insertOrRead(Session session, Claim bid, Bytes markId, boolean first) throws SQLException {
        List<Object> parameters = claimParameters(bid);
        parameters.add(markId);
        return Met.among(run(session, claimWithMark, parameters, this::record), markId);
    }

    @Override
    public Met insertOrReadApart(Session session, Claim bid, Bytes markId) throws SQLException {
        if (!session.sendsStatementsTogether()) {
            return withoutLook(session, bid);
        }
        List<Object> parameters = claimParameters(bid);
        parameters.add(markId);
        // Without a BEGIN, the server would log a warning for each COMMIT.
        String statements = session.autoCommit() ? "BEGIN; " + claimThenLook : claimThenLook;
        try {
            List<List<StoredRecord>> results = session.queryLast(2, statements, parameters, this::record);
            return new Met(CollectionUtils.firstElement(results.get(0)), results.get(1));
        } catch (SQLException e) {
            if (DatabaseFailures.isCutOff(e)) {
                throw e;
            }
            session.execute("ROLLBACK");
            if (!SERIALIZATION_FAILURE.equals(e.getSQLState())) {
                throw e;
            }
            // The claim may have committed before the look failed. A second claim then finds its own row.
            return withoutLook(session, bid);
        }
    }

    private static List<Object> claimParameters(Claim bid) {
        List<Object> parameters = Statements.newRow(bid);
        parameters.add(0, bid.id());
        parameters.add(lockKey(bid.id()));
        return parameters;
    }

    /** Two serializable transactions that read near each other's rows make one of them fail. */
    @Override
    public <T> T beside(Session session, Session.Work<T> work) throws SQLException {
        return serializable ? atReadCommitted(session, work) : work.on(session);
    }

    @Override
    public boolean replace(Session session, Claim bid, UUID previousOwner) throws SQLException {
        List<Object> parameters = Statements.replacement(bid, previousOwner);
        parameters.add(lockKey(bid.id()));
        if (locks.mustLockRow(session)) {
            parameters.add(lockKey(bid.id()));
            return !session.query(replaceByRowLock, parameters, Dialect::owner).isEmpty();
        }
        return !run(session, replace, parameters, Dialect::owner).isEmpty();
    }

    @Override
    public Optional<UUID> holdOwner(Session session, Claim claim) throws SQLException {
        if (locks.mustLockRow(session)) {
            return session.first(holdByRowLock, List.of(claim.id()), Dialect::owner);
        }
        return run(session, hold, List.of(lockKey(claim.id()), claim.id()), Dialect::owner).stream()
                .findFirst();
    }

    @Override
    public boolean isDoomed(SQLException failure) {
        return IN_FAILED_TRANSACTION.equals(failure.getSQLState());
    }

    /** PostgreSQL has no dirty reads, and asking it for the isolation level costs a round trip. */
    @Override
    public boolean readsCommitted(Session session) {
        return true;
    }

    /** Above READ COMMITTED, a row newer than the snapshot is an error that would abort the whole transaction. */
    private static <T> List<T> run(Session session, Guarded statement, List<?> parameters, Row.Mapper<T> mapper)
            throws SQLException {
        boolean guarded = session.joined() && session.mayHaveOldSnapshot();
        try {
            return session.query(guarded ? statement.joined() : statement.alone(), parameters, mapper);
        } catch (SQLException e) {
            if (!SERIALIZATION_FAILURE.equals(e.getSQLState())) {
                throw e;
            }
            if (session.joined() && !guarded) {
                throw e;
            }
            if (guarded) {
                session.execute("ROLLBACK TO SAVEPOINT idem; RELEASE SAVEPOINT idem");
            }
            return List.of();
        }
    }

    static long lockKey(Bytes id) {
        return ByteBuffer.wrap(id.array()).getLong();
    }
}
