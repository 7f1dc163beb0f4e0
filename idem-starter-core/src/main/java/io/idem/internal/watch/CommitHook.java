package io.idem.internal.watch;

import java.sql.Connection;
import java.sql.SQLException;

/**
 * What a watched JDBC connection unwraps to. The hook lets the last write of a transaction share one round trip with the
 * commit. The database gets the same statements in the same order as it would without the hook.
 */
public interface CommitHook {

    /** A write without which its transaction must not commit. Both methods get the connection beneath the watcher. */
    interface LastWrite {

        void send(Connection connection) throws SQLException;

        /**
         * Sends the write and the commit. After any failure the transaction is over.
         *
         * @throws SQLException if the commit has failed, or has got no answer
         * @throws io.idem.spi.StoreException if the database has refused the write, so that nothing has committed
         */
        void sendAndCommit(Connection connection) throws SQLException;
    }

    /**
     * Keeps the write until the connection is next used, and drops the write in a rollback. Returns false if the write must
     * be sent now, because only the write's answer can show whether the transaction is still able to commit.
     */
    boolean holdBack(LastWrite write);
}
