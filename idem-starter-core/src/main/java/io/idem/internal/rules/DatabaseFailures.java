package io.idem.internal.rules;

import java.io.IOException;
import java.sql.SQLException;
import java.sql.SQLNonTransientConnectionException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTimeoutException;
import java.util.List;
import java.util.Set;

/** What an exception says about a database's work. */
public final class DatabaseFailures {

    private static final String DAO = "org.springframework.dao.";

    /** SQL states with which a database turns a commit down: bad data, a constraint, a conflict, a trigger. */
    private static final Set<String> REFUSING_STATES = Set.of("22", "23", "27", "40", "42", "44", "45", "P0");

    /** The server itself has stopped the statement, and undone it: PostgreSQL's state, and MariaDB's. */
    private static final Set<String> CANCELLED_STATES = Set.of("57014", "70100");

    private static final String COMPLETION_UNKNOWN = "40003";
    private static final String UNIQUE_VIOLATION = "23505";
    private static final int MYSQL_DUPLICATE_ENTRY = 1062;

    private DatabaseFailures() {}

    /** Whether a database or a transaction has failed, and not the application or another service. */
    public static boolean isOne(Throwable failure) {
        return Causes.of(failure)
                .anyOf(
                        "java.sql.SQLException",
                        DAO,
                        "org.springframework.transaction.",
                        "jakarta.persistence.",
                        "org.hibernate.",
                        "org.jooq.");
    }

    public static boolean isUniqueViolation(Throwable failure) {
        return Causes.of(failure)
                .any(cause -> Causes.is(cause, DAO + "DuplicateKeyException")
                        || (cause instanceof SQLException sql
                                && (stateOf(sql).equals(UNIQUE_VIOLATION)
                                        || sql.getErrorCode() == MYSQL_DUPLICATE_ENTRY)));
    }

    /** Whether a commit that failed with this is known to have rolled back. */
    public static boolean isRefusedCommit(Throwable failure) {
        Causes causes = Causes.of(failure);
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

    /** Whether the statement got no answer, so that it may have run. */
    public static boolean isCutOff(SQLException failure) {
        String state = stateOf(failure);
        return state.matches("08...|57P0.|" + COMPLETION_UNKNOWN)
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
