package io.idem.internal.rules;

import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What an exception says about the work before it. Libraries' types are known by name, so that none is linked. */
public final class Failures {

    private static final int MAX_CAUSES = 32;
    private static final String SPRING = "org.springframework.";

    /** SQL states with which a database turns a commit down: bad data, a constraint, a conflict, a trigger. */
    private static final Set<String> REFUSING_STATES = Set.of("22", "23", "27", "40", "42", "44", "45", "P0");

    private static final String COMPLETION_UNKNOWN = "40003";
    private static final String UNIQUE_VIOLATION = "23505";
    private static final int MYSQL_DUPLICATE_ENTRY = 1062;

    /** HTTP clients share no exception types, so theirs are known by name: Apache's, Netty's, the JDK's, Spring's. */
    private static final Pattern NEVER_SENT_TYPE = Pattern.compile(
            "(Connect|ConnectionRequest|ConnectionPool|PoolAcquire)Timeout|CannotGetJdbcConnection|SSLHandshake");

    private static final Pattern CUT_OFF_TYPE = Pattern.compile(
            "Time(out|dOut)|NoHttpResponse|ConnectionClosed|PrematureClose|TruncatedChunk|StreamReset|NativeIo");

    /** The JDK's clients and OkHttp report these as a plain {@code IOException}. */
    private static final Pattern CUT_OFF_MESSAGE = Pattern.compile("connection (was )?(reset|closed|abort)|broken pipe"
            + "|received no bytes|unexpected end|premature|\\beof\\b|goaway|rst_stream|bytes received|^closed$"
            + "|timed out|error writing to server");

    private Failures() {}

    /**
     * Whether the other side may have done the work: a time-out or a broken connection, but not a failure to connect.
     *
     * @param rolledBack whether a transaction of the call rolled back, which undid what a database did
     */
    public static boolean leavesDoubt(
            Throwable failure, List<Class<? extends Throwable>> inDoubtFor, boolean rolledBack) {
        List<Throwable> causes = causesOf(failure);
        if (causes.stream().anyMatch(cause -> inDoubtFor.stream().anyMatch(type -> type.isInstance(cause)))) {
            return true;
        }
        boolean undone = rolledBack
                && causes.stream()
                        .anyMatch(cause -> cause instanceof SQLException
                                || is(cause, SPRING + "transaction.TransactionTimedOutException"));
        return !undone
                && causes.stream().noneMatch(Failures::neverSent)
                && causes.stream().anyMatch(Failures::cutOff);
    }

    /** Whether a commit that failed with this is known to have rolled back. */
    public static boolean isRefusedCommit(Throwable failure) {
        List<Throwable> causes = causesOf(failure);
        if (causes.stream().anyMatch(cause -> cause instanceof IOException)) {
            return false;
        }
        List<String> states = causes.stream()
                .filter(cause -> cause instanceof SQLException)
                .map(cause -> stateOf((SQLException) cause))
                .toList();
        if (!states.isEmpty()) {
            return states.stream()
                    .allMatch(state ->
                            REFUSING_STATES.contains(state.substring(0, 2)) && !state.equals(COMPLETION_UNKNOWN));
        }
        // JPA stopped before it sent the commit.
        return causes.stream()
                .anyMatch(cause -> is(cause, SPRING + "dao.ConcurrencyFailureException")
                        || is(cause, SPRING + "dao.DataIntegrityViolationException")
                        || is(cause, SPRING + "transaction.UnexpectedRollbackException")
                        || is(cause, "jakarta.persistence.RollbackException"));
    }

    public static boolean isUniqueViolation(Throwable failure) {
        return causesOf(failure).stream()
                .anyMatch(cause -> is(cause, SPRING + "dao.DuplicateKeyException")
                        || (cause instanceof SQLException sql
                                && (stateOf(sql).equals(UNIQUE_VIOLATION)
                                        || sql.getErrorCode() == MYSQL_DUPLICATE_ENTRY)));
    }

    private static boolean neverSent(Throwable cause) {
        return cause instanceof ConnectException
                || cause instanceof UnknownHostException
                || cause instanceof NoRouteToHostException
                || is(cause, SPRING + "transaction.CannotCreateTransactionException")
                || (cause instanceof InterruptedIOException && messageOf(cause).contains("connect timed out"))
                || NEVER_SENT_TYPE.matcher(cause.getClass().getSimpleName()).find();
    }

    private static boolean cutOff(Throwable cause) {
        return cause instanceof InterruptedIOException
                || cause instanceof SocketException
                || cause instanceof EOFException
                || cause instanceof ClosedChannelException
                // Whoever stops waiting does not stop the work.
                || cause instanceof InterruptedException
                || cause instanceof CancellationException
                || cause instanceof SQLTimeoutException
                || (cause instanceof SQLException sql && stateOf(sql).matches("08...|57P0."))
                || (cause instanceof IOException
                        && CUT_OFF_MESSAGE.matcher(messageOf(cause)).find())
                || CUT_OFF_TYPE.matcher(cause.getClass().getSimpleName()).find();
    }

    /** Stops at a refusal: an inner guarded call that was refused did nothing, whatever its store's trouble was. */
    private static List<Throwable> causesOf(Throwable failure) {
        List<Throwable> causes = new ArrayList<>();
        for (Throwable cause = failure; cause != null && causes.size() < MAX_CAUSES; cause = cause.getCause()) {
            causes.add(cause);
            if (is(cause, "io.idem.IdempotencyException")) {
                break;
            }
        }
        return causes;
    }

    private static String stateOf(SQLException e) {
        String state = e.getSQLState();
        return state == null || state.length() < 2 ? "HY000" : state;
    }

    private static String messageOf(Throwable cause) {
        return Objects.toString(cause.getMessage(), "").toLowerCase(Locale.ROOT);
    }

    private static boolean is(Throwable cause, String className) {
        return Stream.<Class<?>>iterate(cause.getClass(), Objects::nonNull, Class::getSuperclass)
                .anyMatch(type -> type.getName().equals(className));
    }
}
