package io.idem.internal.watch;

import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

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

    /** Some pools take a connection back with its transaction open. The next borrower would commit the work without the write. */
    void beforeClose() {
        try {
            if (write != null) {
                connection.rollback();
            }
        } catch (SQLException broken) {
            LoggerFactory.getLogger(HeldBackWrite.class)
                    .debug("The transaction ends with its broken connection", broken);
        }
        endTransaction();
    }

    void endTransaction() {
        write = null;
        aStatementHasFailed = false;
    }
}
