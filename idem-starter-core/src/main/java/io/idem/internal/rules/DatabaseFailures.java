package io.idem.internal.rules;

import java.io.IOException;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What an exception says about a database's work. */
public final class DatabaseFailures {

    private static final String DAO = "org.springframework.dao.";
    static final String R2DBC = "io.r2dbc.spi.R2dbcException";

    private static final String[] TYPES = {
        "java.sql.SQLException",
        R2DBC,
        DAO,
        "org.springframework.transaction.",
        "jakarta.persistence.",
        "org.hibernate.",
        "org.jooq."
    };

    /** SQL states with which a database turns a commit down: bad data, a constraint, a conflict, a trigger. */
    private static final Set<String> REFUSING_STATES = Set.of("22", "23", "27", "40", "42", "44", "45", "P0");

    /** The server itself has stopped the statement, and undone it: PostgreSQL's state, and MariaDB's. */
    private static final Set<String> CANCELLED_STATES = Set.of("57014", "70100");

    /** Classes of state that say nothing about the work: a warning, no data, and the general errors of several drivers. */
    private static final Set<String> SILENT_STATES = Set.of("01", "02", "HY", "H1", "S1", "99");

    /**
     * MySQL's errors that have only the general state and yet undo the statement: a row newer than the snapshot, a lock's
     * time-out, a read-only server, a missing value, a wrong value and a failed check.
     */
    private static final Set<Integer> MYSQL_REFUSALS = Set.of(1020, 1205, 1290, 1364, 1366, 3819);

    /** MariaDB gives this the state of a cancelled statement, but the statement may have committed first. */
    private static final int MARIADB_CONNECTION_KILLED = 1927;

    /** MariaDB's drivers have lost the connection, and have opened another. */
    private static final String RECONNECTED = "25S03";

    private static final String COMPLETION_UNKNOWN = "40003";
    private static final String UNIQUE_VIOLATION = "23505";
    private static final int MYSQL_DUPLICATE_ENTRY = 1062;

    private DatabaseFailures() {}

    /** Whether a database or a transaction has failed, and not the application or another service. */
    public static boolean isOne(Throwable failure) {
        return Causes.of(failure).anyOf(TYPES);
    }

    /**
     * Like {@link #isOne}, but not for a failure that the application has turned into an exception of its own, such as
     * {@code SeatTaken}. That exception is the application's answer.
     */
    static boolean isUntranslated(Throwable failure) {
        boolean isJdksWrapper = failure.getClass().getName().startsWith("java.");
        return isJdksWrapper ? isOne(failure) : Causes.is(failure, TYPES);
    }

    /**
     * An R2DBC driver's failure as the JDBC one that says the same. Only an error with a state is the server's answer: after
     * any other, the statement may have run.
     */
    public static SQLException asSql(Throwable failure) {
        Throwable drivers = Causes.of(failure).all().stream()
                .filter(cause -> Causes.is(cause, R2DBC))
                .findFirst()
                .orElse(null);
        if (drivers != null && property(drivers, "getSqlState") instanceof String state && !state.equals("H1000")) {
            return new SQLException(
                    drivers.getMessage(),
                    state,
                    (Integer) Objects.requireNonNull(property(drivers, "getErrorCode")),
                    failure);
        }
        return new SQLException(failure.getMessage(), "08006", failure);
    }

    private static @Nullable Object property(Throwable drivers, String getter) {
        try {
            return drivers.getClass().getMethod(getter).invoke(drivers);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(drivers.getClass().getName() + " should have " + getter, e);
        }
    }

    /** With an R2DBC failure as its JDBC twin before it. */
    static Causes causesOf(Throwable failure) {
        Causes causes = Causes.of(failure);
        return causes.anyOf(R2DBC) && !causes.any(SQLException.class::isInstance) ? Causes.of(asSql(failure)) : causes;
    }

    public static boolean isUniqueViolation(Throwable failure) {
        return causesOf(failure)
                .any(cause -> Causes.is(cause, DAO + "DuplicateKeyException")
                        || (cause instanceof SQLException sql
                                && (stateOf(sql).equals(UNIQUE_VIOLATION)
                                        || sql.getErrorCode() == MYSQL_DUPLICATE_ENTRY)));
    }

    /** Whether a commit that failed with this is known to have rolled back. */
    public static boolean isRefusedCommit(Throwable failure) {
        Causes causes = causesOf(failure);
        // PostgreSQL's driver says so when the server has answered a commit by rolling back.
        if (causes.any(cause -> cause.getClass().getName().endsWith("$PostgresqlRollbackException"))) {
            return true;
        }
        if (causes.any(IOException.class::isInstance)) {
            return false;
        }
        List<String> states = causes.all().stream()
                .filter(cause -> cause instanceof SQLException)
                .map(cause -> stateOf((SQLException) cause))
                .toList();
        if (!states.isEmpty()) {
            return states.stream()
                    .allMatch(state ->
                            REFUSING_STATES.contains(state.substring(0, 2)) && !state.equals(COMPLETION_UNKNOWN));
        }
        // JPA stopped before it sent the commit.
        return causes.anyOf(
                DAO + "ConcurrencyFailureException",
                DAO + "DataIntegrityViolationException",
                "org.springframework.transaction.UnexpectedRollbackException",
                "jakarta.persistence.RollbackException");
    }

    /**
     * Whether the server itself has answered a statement with an error, and so has undone it. A driver also throws after a
     * statement that has worked, for example when it gets a count where it has expected rows.
     */
    static boolean isRefusedStatement(SQLException failure) {
        if (isCutOff(failure)) {
            return false;
        }
        if (Causes.of(failure).any(DatabaseFailures::isPostgresServersError)) {
            return true;
        }
        // Other servers number their errors. Their drivers give their own errors the number 0 or -1.
        int code = failure.getErrorCode();
        return SILENT_STATES.contains(stateOf(failure).substring(0, 2))
                ? MYSQL_REFUSALS.contains(code)
                : code != 0 && code != -1 && code != MARIADB_CONNECTION_KILLED;
    }

    private static boolean isPostgresServersError(Throwable cause) {
        return Causes.is(cause, "io.r2dbc.postgresql.ExceptionFactory$")
                || (Causes.is(cause, "org.postgresql.util.PSQLException")
                        && property(cause, "getServerErrorMessage") != null);
    }

    /** Whether the statement got no answer, so that it may have run. */
    public static boolean isCutOff(SQLException failure) {
        String state = stateOf(failure);
        return state.matches("08...|57P0.|" + RECONNECTED + "|" + COMPLETION_UNKNOWN)
                || failure instanceof SQLRecoverableException
                || failure instanceof SQLNonTransientConnectionException
                || (failure instanceof SQLTimeoutException && !CANCELLED_STATES.contains(state))
                || Causes.of(failure).any(IOException.class::isInstance);
    }

    private static String stateOf(SQLException e) {
        String state = e.getSQLState();
        return state == null || state.length() < 2 ? "HY000" : state;
    }
}
