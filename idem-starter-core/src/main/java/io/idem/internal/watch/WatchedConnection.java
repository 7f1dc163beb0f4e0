package io.idem.internal.watch;

import io.idem.internal.work.Body;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.ResultSet;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Tells its session of a connection's transactions, and watches its statements. */
final class WatchedConnection extends WatchedObject {

    private static final ClassValue<Forwarding> STAND_INS = standInsFor(
            Connection.class,
            "prepare(Statement|Call)|createStatement|getMetaData|commit|setAutoCommit"
                    + "|(set|release)Savepoint|rollback|close");

    private WatchedConnection(Connection target, WatchedSession session) {
        super(target, session);
    }

    static Connection around(Connection target, Statements statements) {
        return around(target, new WatchedSession(target, statements));
    }

    /** The session is shared by a pool's connection and those that are unwrapped from it. */
    static Connection around(Connection target, WatchedSession session) {
        return target instanceof Forwarding.Watched
                ? target
                : (Connection) STAND_INS.get(target.getClass()).to(new WatchedConnection(target, session));
    }

    @Override
    @Nullable
    Object watch(Object proxy, Method method, Object[] arguments) throws Throwable {
        Body call = () -> forward(method, arguments);
        PendingWrites pending = session.pending;
        switch (method.getName()) {
            case "prepareStatement", "prepareCall", "createStatement" -> {
                Object statement = Objects.requireNonNull(call.run());
                String sql = arguments.length > 0 && arguments[0] instanceof String text ? text : null;
                Object standIn =
                        WatchedStatement.around(statement, sql, asksForUpdatableRows(arguments), session, proxy);
                return standInOr(statement, standIn, method.getReturnType());
            }
            case "getMetaData" -> {
                Object metadata = call.run();
                return metadata == null || !session.countsWrites()
                        ? metadata
                        : standInOr(metadata, WatchedMetadata.around(metadata, session, proxy), method.getReturnType());
            }
            case "commit" -> {
                return session.commit(call);
            }
            case "setAutoCommit" -> {
                return Boolean.TRUE.equals(arguments[0]) ? session.commit(call) : call.run();
            }
            case "setSavepoint" -> {
                session.heldBack.send();
                Object savepoint = call.run();
                pending.savepointSet(savepoint);
                return savepoint;
            }
            case "releaseSavepoint" -> pending.savepointReleased(arguments[0]);
            case "rollback" -> {
                if (arguments.length == 0) {
                    session.beforeRollback();
                } else {
                    pending.beforeRollbackTo(arguments[0]);
                }
            }
            case "close" -> {
                session.heldBack.beforeClose();
                pending.beforeClose();
            }
            default -> {}
        }
        return call.run();
    }

    /** The concurrency follows the result set's type, which follows the SQL if there is any. */
    private static boolean asksForUpdatableRows(Object[] arguments) {
        int position = arguments.length > 0 && arguments[0] instanceof String ? 2 : 1;
        return arguments.length > position && arguments[position].equals(ResultSet.CONCUR_UPDATABLE);
    }

    @Override
    @Nullable
    Object standInFor(Object wrapped) {
        return null;
    }
}
