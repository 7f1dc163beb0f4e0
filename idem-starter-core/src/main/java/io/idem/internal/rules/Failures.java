package io.idem.internal.rules;

import java.io.EOFException;
import java.io.IOException;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;

/** What an exception says about a call to another system. Only types and status codes count: see {@link FailureTypes}. */
public final class Failures {

    /** How a client has failed to get its answer. */
    public enum Silence {
        /** The connection has timed out or broken. */
        CONNECTION,
        /** The caller has stopped waiting, which does not stop the work. */
        GAVE_UP,
        /** A proxy has answered 502 or 504 in place of the service. */
        GATEWAY,
        /** A database's connection has timed out or broken. */
        DATABASE
    }

    /** The SQL states of a connection that could not be made, and of one that the server has turned down. */
    private static final Set<String> NO_CONNECTION_STATES = Set.of("08001", "08004");

    private Failures() {}

    public static boolean isOneOf(Throwable failure, List<Class<? extends Throwable>> types) {
        return Causes.of(failure).any(cause -> types.stream().anyMatch(type -> type.isInstance(cause)));
    }

    /** Whether the failure is that very exception, or has it among its causes. */
    @SuppressWarnings("ReferenceEquality") // Two failures that are equal may still come from two steps.
    public static boolean isCausedBy(Throwable failure, Throwable cause) {
        return Causes.of(failure).any(each -> each == cause);
    }

    /**
     * The ways in which the failure, or a try before it, has left another system without an answer.
     *
     * @param accountedFor exceptions whose effect is known already, with all that they have caused
     */
    public static Set<Silence> silencesIn(Throwable failure, Predicate<Throwable> accountedFor) {
        Set<Silence> silences = EnumSet.noneOf(Silence.class);
        for (Causes causes :
                Causes.triesOf(failure, each -> each.any(accountedFor) || each.anyOf(FailureTypes.HARMLESS))) {
            if (neverSent(causes)) {
                continue;
            }
            if (causes.anyOf("java.sql.SQLException", DatabaseFailures.R2DBC)) {
                if (statementWasCutOff(causes)) {
                    silences.add(Silence.DATABASE);
                }
            } else if (wasCutOff(causes)) {
                silences.add(Silence.CONNECTION);
            } else if (causes.any(Failures::gaveUp)) {
                silences.add(Silence.GAVE_UP);
            } else if (causes.any(cause -> isGatewayStatus(Statuses.httpStatusOf(cause)))) {
                silences.add(Silence.GATEWAY);
            }
        }
        return silences;
    }

    /**
     * Whether the failure, a cause of it or an earlier try is a time-out or a broken connection. Here every client
     * counts, also a database, a cache and a broker.
     */
    public static boolean showsLostAnswer(Throwable failure) {
        return Causes.triesOf(failure, each -> false).stream()
                .filter(causes -> !neverSent(causes))
                .anyMatch(causes -> wasCutOff(causes)
                        || causes.any(Failures::gaveUp)
                        || causes.anyOf(FailureTypes.STORE_CUT_OFF)
                        || statementWasCutOff(causes));
    }

    public static boolean isGatewayStatus(int status) {
        return status == 502 || status == 504;
    }

    /** Whether this is what Spring's clients, or Feign, make of a response with that status. */
    public static boolean reports(Throwable failure, int status) {
        return Causes.of(failure)
                .any(cause -> Causes.is(cause, "org.springframework.web.", "feign.")
                        && Statuses.httpStatusOf(cause) == status);
    }

    /** Whether a {@code TimeoutException} is among the causes, directly beneath an exception of that type. */
    public static boolean wrapsTimeOutIn(Throwable failure, String wrapperType) {
        return Causes.of(failure)
                .any(cause -> cause.getCause() instanceof TimeoutException && Causes.is(cause, wrapperType));
    }

    /** Whether a request that failed with this has not left, in any try. */
    static boolean neverLeft(Throwable failure) {
        return neverSent(Causes.of(failure)) && !showsLostAnswer(failure);
    }

    private static boolean neverSent(Causes causes) {
        return causes.anyOf(FailureTypes.NEVER_SENT) || causes.any(Failures::isPoolWithoutConnection);
    }

    /** MariaDB's driver throws the same type after a lost reply, with another state. */
    private static boolean isPoolWithoutConnection(Throwable cause) {
        return cause instanceof SQLTransientConnectionException sql
                && (sql.getSQLState() == null || NO_CONNECTION_STATES.contains(sql.getSQLState()));
    }

    private static boolean statementWasCutOff(Causes causes) {
        return DatabaseFailures.causesOf(causes.all().get(0))
                .any(cause -> cause instanceof SQLException sql && DatabaseFailures.isCutOff(sql));
    }

    private static boolean wasCutOff(Causes causes) {
        return causes.anyOf(FailureTypes.CUT_OFF)
                || causes.any(Statuses::isOpenGrpcStatus)
                || causes.any(cause -> cause instanceof IOException && !isOfFileOrParser(cause, causes))
                || answerMayHaveEndedEarly(causes);
    }

    /** Gson reports input that ends early with the JDK's {@code EOFException}, inside an exception of its own. */
    private static boolean isOfFileOrParser(Throwable error, Causes causes) {
        return Causes.is(error, FailureTypes.FILES_AND_PARSERS)
                || (error instanceof EOFException && causes.anyOf(FailureTypes.FILES_AND_PARSERS));
    }

    /** {@code HttpURLConnection} does not notice a body that ends early, and leaves that to the client's parser. */
    private static boolean answerMayHaveEndedEarly(Causes causes) {
        return causes.anyOf(FailureTypes.SYNTAX_ERRORS)
                && causes.any(cause -> Causes.is(cause, FailureTypes.HTTP_CLIENTS) || isSuccess(cause));
    }

    /** An SDK's exception has the status of the answer that it could not read. */
    private static boolean isSuccess(Throwable cause) {
        return Statuses.httpStatusOf(cause) / 100 == 2;
    }

    private static boolean gaveUp(Throwable cause) {
        return cause instanceof TimeoutException
                || cause instanceof InterruptedException
                || cause instanceof CancellationException;
    }
}
