package io.idem.r2dbc;

import io.idem.internal.table.Dialect;
import io.idem.internal.table.Table;

/** The table, in the one database that the connection factory leads to. */
final class R2dbcStore extends Table implements AutoCloseable {

    final R2dbcSessions sessions;

    R2dbcStore(Dialect dialect, R2dbcSessions sessions) {
        super(dialect, sessions);
        this.sessions = sessions;
    }

    @Override
    public Object transactionResource() {
        return sessions.application;
    }

    @Override
    public R2dbcStore pinned() {
        return this;
    }

    @Override
    protected R2dbcStore home() {
        return this;
    }

    @Override
    public String route() {
        return "";
    }

    @Override
    public boolean knowsItsDatabase() {
        return true;
    }

    @Override
    public void close() {
        sessions.close();
    }
}
