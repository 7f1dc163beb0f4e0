package io.idem.internal.watch;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;

/** The write, if any, that waits for the next use of one JDBC connection. */
final class HeldBackWrite implements CommitHook {

    private final Connection connection;
    private @Nullable LastWrite write;
    private boolean aStatementHasFailed;

    HeldBackWrite(Connection connection) {
        this.connection = connection;
    }

    @Override
    public boolean holdBack(LastWrite last) {
        if (aStatementHasFailed || write != null) {
            return false;
        }
        write = last;
        return true;
    }

    /** On PostgreSQL, a failed statement leaves its transaction unable to commit. */
    void noteFailedStatement() {
        aStatementHasFailed = true;
    }

    /** Called before anything but a commit. A write that fails is kept, so that the write stops the commit too. */
    void send() throws SQLException {
        if (write != null) {
            write.send(connection);
            write = null;
        }
    }

    /** Called just before the driver's own commit, which then finds no open transaction and sends nothing. */
    void sendAndCommit() throws SQLException {
        LastWrite last = write;
        endTransaction();
        if (last != null) {
            last.sendAndCommit(connection);
        }
    }

    void endTransaction() {
        write = null;
        aStatementHasFailed = false;
    }
}
