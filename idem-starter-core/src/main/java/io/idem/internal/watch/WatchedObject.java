package io.idem.internal.watch;

import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Watches one of a JDBC driver's objects, and what is reached from it. A guarded call gets a stand-in wherever one has the
 * type that the call asks for. Where it gets the driver's own object, idem cannot follow, and counts a write.
 */
abstract class WatchedObject implements Forwarding.Watcher {

    final Object target;
    final WatchedSession session;

    WatchedObject(Object target, WatchedSession session) {
        this.target = target;
        this.session = session;
    }

    /** @param methods a pattern for the names of the methods that {@link #watch} takes */
    static ClassValue<Forwarding> standInsFor(Class<?> api, String methods) {
        Pattern watched = Pattern.compile(methods + "|equals|unwrap|isWrapperFor");
        return new ClassValue<>() {
            @Override
            protected Forwarding computeValue(Class<?> type) {
                return new Forwarding(type, api, watched);
            }
        };
    }

    abstract @Nullable Object watch(Object proxy, Method method, Object[] arguments) throws Throwable;

    /** A stand-in for an object that the target wraps, or null if that is of another kind. */
    abstract @Nullable Object standInFor(Object wrapped);

    @Override
    public final Object loadObject() {
        return target;
    }

    @Override
    public final @Nullable Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        return switch (method.getName()) {
            case "equals" -> proxy == arguments[0];
            case "isWrapperFor" ->
                arguments[0] == Forwarding.Watched.class
                        || arguments[0] == CommitHook.class
                        || Boolean.TRUE.equals(forward(method, arguments));
            case "unwrap" ->
                arguments[0] == CommitHook.class
                        ? session.heldBack
                        : reached(forward(method, arguments), (Class<?>) arguments[0], proxy);
            default -> watch(proxy, method, arguments);
        };
    }

    @Override
    public final @Nullable Object invokeDriversOwn(Object proxy, Method method, Object[] arguments) throws Throwable {
        // Pools and Spring's proxies have a method of their own for what unwrap does.
        if (arguments.length == 0 && Connection.class.isAssignableFrom(method.getReturnType())) {
            return reached(forward(method, arguments), method.getReturnType(), proxy);
        }
        session.handOut(method.getName());
        return forward(method, arguments);
    }

    final @Nullable Object forward(Method method, Object[] arguments) throws Throwable {
        return Proxies.invoke(target, method, arguments);
    }

    private @Nullable Object reached(@Nullable Object drivers, Class<?> wanted, Object proxy) throws SQLException {
        if (drivers == null || session.statements.frame() == null) {
            return drivers;
        }
        Object standIn = drivers == target
                ? proxy
                : drivers instanceof Connection connection
                        ? WatchedConnection.around(connection, session)
                        : standInFor(drivers);
        return standInOr(drivers, standIn, wanted);
    }

    /** The stand-in if it has the wanted type, and else the driver's object. */
    final Object standInOr(Object drivers, @Nullable Object standIn, Class<?> wanted) throws SQLException {
        if (standIn != null && wanted.isInstance(standIn)) {
            return standIn;
        }
        session.handOut(wanted.getSimpleName());
        return drivers;
    }
}
