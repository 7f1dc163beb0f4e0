package io.idem.internal.watch;

import io.idem.internal.engine.Effect;
import io.idem.internal.engine.Frame;
import io.idem.internal.engine.GuardedCall;
import io.idem.internal.rules.Trace;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Reports a connection's writes to the guarded call on whose thread they are made. A write in a transaction waits here
 * for that transaction's end. Outside guarded calls, everything just passes through.
 */
final class WatchedConnection implements Forwarding.Watcher {

    /** Tells a connection that is watched already, when a router hands it on. */
    public interface Watched {}

    private record Pending(Frame frame, Effect.Name name, Effect effect) {}

    /** The cases of {@link #invoke}. */
    private static final Pattern WATCHED =
            Pattern.compile("prepare(Statement|Call)|createStatement|commit|setAutoCommit"
                    + "|(set|release)Savepoint|rollback|close|get(Copy|LargeObject)API|equals|isWrapperFor");

    /** With the driver's own interfaces too, for code that casts to them. */
    private static final ClassValue<Forwarding> CLASSES = new ClassValue<>() {
        @Override
        protected Forwarding computeValue(Class<?> type) {
            Class<?>[] interfaces = Stream.concat(
                            Stream.of(Connection.class, Watched.class),
                            ClassUtils.getAllInterfacesForClassAsSet(type, LOADER).stream())
                    .filter(each -> Modifier.isPublic(each.getModifiers())
                            && each.getModule().isExported(each.getPackageName()))
                    .distinct()
                    .toArray(Class<?>[]::new);
            return new Forwarding(interfaces, WATCHED);
        }
    };

    private static final ClassLoader LOADER = WatchedConnection.class.getClassLoader();

    final Statements statements;

    private final Connection target;
    private final List<Pending> pending = new ArrayList<>();

    /** How many writes were pending at each savepoint. */
    private final IdentityHashMap<Object, Integer> savepoints = new IdentityHashMap<>(2);

    private int pendingAtLastSavepoint;

    private WatchedConnection(Connection target, Statements statements) {
        this.target = target;
        this.statements = statements;
    }

    static Connection around(Connection target, Statements statements) {
        return (Connection) CLASSES.get(target.getClass()).to(new WatchedConnection(target, statements));
    }

    @Override
    public Object loadObject() {
        return target;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        GuardedCall.Body call = () -> Proxies.invoke(target, method, arguments);
        switch (method.getName()) {
            case "prepareStatement", "prepareCall", "createStatement" -> {
                String sql = arguments.length > 0 && arguments[0] instanceof String text ? text : null;
                return WatchedStatement.around(
                        method.getReturnType(), Objects.requireNonNull(call.run()), sql, this, proxy);
            }
            case "commit" -> {
                return commit(call);
            }
            case "setAutoCommit" -> {
                return Boolean.TRUE.equals(arguments[0]) ? commit(call) : call.run();
            }
            case "setSavepoint" -> {
                Object savepoint = call.run();
                pendingAtLastSavepoint = pending.size();
                if (!pending.isEmpty()) {
                    savepoints.put(savepoint, pending.size());
                }
                return savepoint;
            }
            case "releaseSavepoint" -> savepoints.remove(arguments[0]);
            case "rollback" -> end(arguments.length == 0 ? 0 : savepoints.getOrDefault(arguments[0], 0), Trace.NOTHING);
            case "close" -> end(0, Trace.NOTHING);
            // What goes through these is out of sight.
            case "getCopyAPI", "getLargeObjectAPI" -> {
                Frame frame = statements.frame();
                Effect write =
                        frame == null ? null : write(frame, new Effect.Name("write through " + method.getName(), ""));
                if (write != null) {
                    write.begin();
                }
            }
            case "equals" -> {
                return proxy == arguments[0];
            }
            case "isWrapperFor" -> {
                return arguments[0] == Watched.class || Boolean.TRUE.equals(call.run());
            }
            default -> {}
        }
        return call.run();
    }

    /** Returns the effect if the write commits by itself, and so is to begin now. */
    @Nullable
    Effect write(Frame frame, Effect.Name name) throws SQLException {
        if (target.getAutoCommit()) {
            return frame.write(name);
        }
        addPending(frame, name);
        return null;
    }

    boolean isInTransaction() throws SQLException {
        return !target.getAutoCommit();
    }

    private synchronized void addPending(Frame frame, Effect.Name name) {
        for (int i = pending.size() - 1;
                i >= pendingAtLastSavepoint && pending.get(i).frame().equals(frame);
                i--) {
            if (pending.get(i).name().equals(name)) {
                return;
            }
        }
        Effect effect = frame.writeInTransaction(name);
        if (effect != null) {
            pending.add(new Pending(frame, name, effect));
        }
    }

    @Nullable
    Object commit(GuardedCall.Body commit) throws Throwable {
        Frame frame = statements.frame();
        if (frame != null) {
            frame.beforeCommit();
        }
        if (pending.isEmpty()) {
            return commit.run();
        }
        try {
            pending.forEach(write -> write.effect().begin());
        } catch (RuntimeException notMarked) {
            end(0, Trace.NOTHING);
            target.rollback();
            throw notMarked;
        }
        try {
            Object result = commit.run();
            end(0, Trace.STANDS);
            return result;
        } catch (SQLException e) {
            end(0, Trace.ofFailedCommit(e));
            statements.failed(e);
            throw e;
        }
    }

    /** A pool closes a broken connection on a thread of its own. */
    private synchronized void end(int from, Trace trace) {
        List<Pending> ended = pending.subList(Math.min(from, pending.size()), pending.size());
        ended.forEach(write -> write.effect().end(trace));
        ended.clear();
        pendingAtLastSavepoint = pending.size();
        if (pending.isEmpty() && !savepoints.isEmpty()) {
            savepoints.clear();
        }
    }
}
