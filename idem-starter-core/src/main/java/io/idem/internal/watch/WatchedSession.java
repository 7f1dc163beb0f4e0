package io.idem.internal.watch;

import io.idem.internal.effect.Effect;
import io.idem.internal.effect.EffectFrame;
import io.idem.internal.rules.Trace;
import io.idem.internal.sql.Sql;
import io.idem.internal.sql.Vendor;
import io.idem.internal.work.Body;
import io.idem.spi.StoreException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reports the writes on one JDBC connection to the guarded call on whose thread they are made. Outside guarded calls,
 * everything just passes through.
 */
final class WatchedSession {

    final Statements statements;
    final PendingWrites pending;
    final HeldBackWrite heldBack;

    private final Connection connection;
    private final JdbcCatalog catalog;

    /** Set until the next commit, which is when other connections get to see a new function. */
    private boolean mayHaveDefinedFunction;

    WatchedSession(Connection connection, Statements statements) {
        this.connection = connection;
        this.statements = statements;
        this.catalog = new JdbcCatalog(connection, statements);
        this.heldBack = new HeldBackWrite(connection);
        this.pending = new PendingWrites(new CommitProbe(connection));
    }

    /** A caller's statement matters too while a call's writes wait in the caller's transaction, since it may commit them. */
    boolean isObserved() {
        return statements.frame() != null || !pending.isEmpty();
    }

    boolean countsWrites() {
        return countingFrame() != null;
    }

    private @Nullable EffectFrame countingFrame() {
        EffectFrame frame = statements.frame();
        return frame == null || frame.ignoresWrites() ? null : frame;
    }

    Vendor vendor() {
        return catalog.vendor();
    }

    Sql read(String text) {
        return statements.read(text, vendor());
    }

    /** Notes the write of a statement that is held back for now. */
    void willRun(Sql sql) throws SQLException {
        EffectFrame frame = countingFrame();
        Effect.Name name = Statements.nameOfWrite(sql, null);
        if (frame != null && name != null && !connection.getAutoCommit()) {
            pending.add(frame, name);
        }
    }

    /** @param reportsNoRow is asked of the execution's result, for a plain update or delete */
    @Nullable
    Object run(Sql sql, Body execution, Predicate<@Nullable Object> reportsNoRow) throws Throwable {
        heldBack.send();
        EffectFrame frame = countingFrame();
        String function = frame != null && Statements.dependsOnFunctions(sql) ? catalog.writingFunctionIn(sql) : null;
        Effect.Name name = Statements.nameOfWrite(sql, function);
        Predicate<@Nullable Object> wroteNothing =
                sql.reportsItsRows() && function == null ? reportsNoRow : result -> false;
        Body reporting = () -> reportingFailure(sql, execution);
        if (connection.getAutoCommit()) {
            Effect write = frame == null || name == null ? null : frame.write(name);
            return write == null ? reporting.run() : runAlone(write, sql, reporting, wroteNothing);
        }
        pending.noteStatementIn(statements.frame());
        Effect write = frame == null || name == null ? null : pending.add(frame, name);
        Object result = runInTransaction(sql, reporting);
        if (write != null && wroteNothing.test(result)) {
            pending.withdraw(write);
        }
        return result;
    }

    private @Nullable Object reportingFailure(Sql sql, Body execution) throws Throwable {
        try {
            return execution.run();
        } catch (SQLException e) {
            heldBack.noteFailedStatement();
            statements.failed(e);
            catalog.forgetCallsOf(sql);
            throw e;
        }
    }

    private static @Nullable Object runAlone(
            Effect write, Sql sql, Body execution, Predicate<@Nullable Object> wroteNothing) throws Throwable {
        write.begin();
        try {
            Object result = execution.run();
            if (wroteNothing.test(result)) {
                write.withdraw();
            } else {
                write.end(Trace.STANDS);
            }
            return result;
        } catch (SQLException e) {
            write.end(Trace.ofFailedStatement(e, sql.shape() != Sql.Shape.PIECEMEAL));
            throw e;
        }
    }

    private @Nullable Object runInTransaction(Sql sql, Body execution) throws Throwable {
        if (sql.commit() == Sql.Commit.ALWAYS) {
            return commit(execution, Trace::ofFailedCommit);
        }
        if (sql.commit() == Sql.Commit.AS_DDL) {
            // The commit comes before the statement's own work, so the statement's failure says nothing about it.
            return catalog.ddlCommits() ? commit(execution, failure -> Trace.UNKNOWN) : execution.run();
        }
        if (Statements.mayCommit(sql, statements.frame())) {
            beforeCommit();
            pending.mayCommitUnseen();
        }
        return execution.run();
    }

    /** The call is about to get or use something of the driver's, with which it can write and commit out of sight. */
    void handOut(String what) throws SQLException {
        heldBack.send();
        if (writeUnseen(what) && !connection.getAutoCommit()) {
            beforeCommit();
            pending.mayCommitUnseen();
        }
    }

    /** Counts writes of which idem will learn neither the time nor the outcome. Returns false if they are nobody's. */
    boolean writeUnseen(String through) throws SQLException {
        EffectFrame frame = countingFrame();
        if (frame == null) {
            return false;
        }
        Effect.Name name = Statements.nameOfUnseenWrite(through);
        if (connection.getAutoCommit()) {
            Effect write = frame.write(name);
            if (write != null) {
                write.begin();
            }
        } else {
            pending.addUnseen(frame, name);
        }
        return true;
    }

    void afterRunning(String text) {
        if (Sql.mayDefineFunction(text)) {
            mayHaveDefinedFunction = true;
            statements.functionsMayHaveChanged();
        }
    }

    /** For a method of the connection that commits. */
    @Nullable
    Object commit(Body driversCommit) throws Throwable {
        return commit(
                () -> {
                    heldBack.sendAndCommit();
                    return driversCommit.run();
                },
                Trace::ofFailedCommit);
    }

    void beforeRollback() {
        heldBack.endTransaction();
        pending.beforeRollback();
    }

    private @Nullable Object commit(Body commit, Function<SQLException, Trace> traceOfFailure) throws Throwable {
        beforeCommit();
        try {
            pending.beginAll();
        } catch (RuntimeException notMarked) {
            beforeRollback();
            connection.rollback();
            throw notMarked;
        }
        try {
            Object result = commit.run();
            pending.endAll(Trace.STANDS);
            return result;
        } catch (SQLException e) {
            if (!pending.isEmpty()) {
                statements.failed(e);
            }
            pending.endAll(traceOfFailure.apply(e));
            throw e;
        } catch (StoreException recordRefused) {
            pending.endAll(Trace.NOTHING);
            throw recordRefused;
        } finally {
            if (mayHaveDefinedFunction) {
                mayHaveDefinedFunction = false;
                statements.functionsMayHaveChanged();
            }
        }
    }

    private void beforeCommit() {
        EffectFrame frame = statements.frame();
        if (frame != null) {
            frame.beforeCommit();
        }
    }
}
