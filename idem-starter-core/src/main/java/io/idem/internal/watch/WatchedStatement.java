package io.idem.internal.watch;

import io.idem.internal.engine.Effect;
import io.idem.internal.engine.Frame;
import io.idem.internal.engine.GuardedCall;
import io.idem.internal.rules.Trace;
import java.lang.reflect.Method;
import java.sql.SQLException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Tells its connection of the writes that a guarded call makes with it. */
final class WatchedStatement implements Forwarding.Watcher {

    private static final ClassValue<Forwarding> CLASSES = new ClassValue<>() {
        @Override
        protected Forwarding computeValue(Class<?> type) {
            return new Forwarding(new Class<?>[] {type}, Pattern.compile("execute.*|addBatch|getConnection|equals"));
        }
    };

    private final Object target;
    private final @Nullable String prepared;
    private final WatchedConnection connection;
    private final Object connectionProxy;

    /** The first write that has been added to a batch of plain statements. */
    private @Nullable String batched;

    private WatchedStatement(
            Object target, @Nullable String prepared, WatchedConnection connection, Object connectionProxy) {
        this.target = target;
        this.prepared = prepared;
        this.connection = connection;
        this.connectionProxy = connectionProxy;
    }

    static Object around(
            Class<?> type, Object target, @Nullable String sql, WatchedConnection connection, Object connectionProxy) {
        return CLASSES.get(type).to(new WatchedStatement(target, sql, connection, connectionProxy));
    }

    @Override
    public Object loadObject() {
        return target;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        String name = method.getName();
        Frame frame = name.startsWith("execute") || name.equals("addBatch") ? connection.statements.frame() : null;
        if (frame != null) {
            return watched(frame, method, arguments);
        }
        return switch (name) {
            case "getConnection" -> connectionProxy;
            case "equals" -> proxy == arguments[0];
            default -> Proxies.invoke(target, method, arguments);
        };
    }

    private @Nullable Object watched(Frame frame, Method method, Object[] arguments) throws Throwable {
        GuardedCall.Body call = () -> Proxies.invoke(target, method, arguments);
        String text = arguments.length > 0 && arguments[0] instanceof String given
                ? given
                : prepared != null ? prepared : batched;
        if (text == null) {
            return execute(call, null, false);
        }
        if (frame.ignoresWrites()) {
            if (connection.statements.read(text).commits()) {
                frame.beforeCommit();
            }
            return execute(call, null, false);
        }
        Statements.Reading sql = connection.statements.read(text);
        if (method.getName().equals("addBatch")) {
            batched = batched == null && sql.write() != null ? text : batched;
            // MyBatis sends its batch only before the commit, which may come after the call's end.
            if (sql.write() != null && connection.isInTransaction()) {
                connection.write(frame, sql.write());
            }
            return call.run();
        }
        Effect write = sql.write() == null ? null : connection.write(frame, sql.write());
        boolean single = sql.isSingle() && !method.getName().endsWith("Batch");
        return sql.commits() ? connection.commit(() -> execute(call, write, single)) : execute(call, write, single);
    }

    private @Nullable Object execute(GuardedCall.Body call, @Nullable Effect write, boolean single) throws Throwable {
        if (write != null) {
            write.begin();
        }
        try {
            Object result = call.run();
            if (write != null) {
                write.end(Trace.STANDS);
            }
            return result;
        } catch (SQLException e) {
            if (write != null) {
                write.end(Trace.ofFailedStatement(e, single));
            }
            connection.statements.failed(e);
            throw e;
        }
    }
}
