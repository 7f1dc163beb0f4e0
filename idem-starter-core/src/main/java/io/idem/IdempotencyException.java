package io.idem;

import java.text.MessageFormat;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.ResourceBundle;
import org.jspecify.annotations.Nullable;
import org.springframework.context.MessageSourceResolvable;

/**
 * A refusal: this call of the method left nothing behind. Those with a {@link #retryAfter} pass, and the same request
 * should be sent again; the others last.
 *
 * <p>A {@code MessageSource} replaces the text under {@code idem.<code>}, or {@code idem.<code>.<reason>} where a code
 * has several causes.
 */
@SuppressWarnings("serial")
public abstract sealed class IdempotencyException extends RuntimeException implements MessageSourceResolvable {

    private static final Duration SOON = Duration.ofSeconds(1);

    private final String code;
    private final int status;
    private final @Nullable Duration retryAfter;
    private final String reason;
    private final String argument;

    private IdempotencyException(String code, int status, @Nullable Duration retryAfter) {
        this(code, status, retryAfter, "", "");
    }

    private IdempotencyException(
            String code, int status, @Nullable Duration retryAfter, String reason, String argument) {
        this.code = code;
        this.status = status;
        this.retryAfter = retryAfter;
        this.reason = reason.isEmpty() ? "" : "." + reason;
        this.argument = argument;
    }

    /** Returns the refusal that the failure is, or has among its causes. */
    public static Optional<IdempotencyException> in(Throwable failure) {
        Throwable cause = failure;
        // The depth is bounded because causes can form a loop.
        for (int depth = 0; cause != null && depth < 32; depth++, cause = cause.getCause()) {
            if (cause instanceof IdempotencyException refusal) {
                return Optional.of(refusal);
            }
        }
        return Optional.empty();
    }

    /** The name that clients match on, such as {@code in-flight}. */
    public String code() {
        return code;
    }

    /** The HTTP status. */
    public int status() {
        return status;
    }

    /** When to send the same request again; empty if that would not help. */
    public Optional<Duration> retryAfter() {
        return Optional.ofNullable(retryAfter);
    }

    /** idem's own text: Simplified Chinese for a Chinese locale, else English. */
    public String detail(Locale locale) {
        Locale language = locale.getLanguage().equals("zh") ? Locale.CHINESE : Locale.ENGLISH;
        String pattern = ResourceBundle.getBundle("io.idem.messages", language).getString("idem." + code + reason);
        return MessageFormat.format(pattern, argument);
    }

    @Override
    public String getMessage() {
        return code + ": " + detail(Locale.ENGLISH);
    }

    @Override
    public String[] getCodes() {
        return new String[] {"idem." + code + reason, "idem." + code};
    }

    @Override
    public Object[] getArguments() {
        return new Object[] {argument};
    }

    /** The call has no key. */
    public static final class KeyMissing extends IdempotencyException {
        public KeyMissing(String reason, String argument) {
            super("key-missing", 400, null, reason, argument);
        }
    }

    /** The key is too long, has other characters than printable ASCII, or is sent with two values. */
    public static final class KeyInvalid extends IdempotencyException {
        public KeyInvalid(String reason) {
            super("key-invalid", 400, null, reason, "");
        }
    }

    /** The token is made up, expired or somebody else's. */
    public static final class TokenInvalid extends IdempotencyException {
        public TokenInvalid() {
            super("token-invalid", 400, null);
        }
    }

    /** This caller's requests cannot be told from another's. */
    public static final class CallerUnknown extends IdempotencyException {
        public CallerUnknown(String reason) {
            super("caller-unknown", 400, null, reason, "");
        }
    }

    /** Another call with this key is still running. */
    public static final class InFlight extends IdempotencyException {
        public InFlight() {
            super("in-flight", 409, SOON);
        }
    }

    /** Another call holds the {@link Idempotent#lock}. */
    public static final class ResourceBusy extends IdempotencyException {
        public ResourceBusy() {
            super("resource-busy", 409, SOON);
        }
    }

    /** The first call is in doubt. */
    public static final class OutcomeUnknown extends IdempotencyException {
        public OutcomeUnknown() {
            super("outcome-unknown", 409, null);
        }
    }

    /** The first call is done, but its result was too large or cannot be read back. */
    public static final class ResultNotKept extends IdempotencyException {
        public ResultNotKept() {
            super("result-not-kept", 409, null);
        }
    }

    /** The first call is done, but its unidentified caller had other credentials. */
    public static final class CallerChanged extends IdempotencyException {
        public CallerChanged() {
            super("caller-changed", 409, null);
        }
    }

    /** The request is past a limit. */
    public static final class RequestTooLarge extends IdempotencyException {
        public RequestTooLarge(String reason, long limit) {
            super("request-too-large", 413, null, reason, Long.toString(limit));
        }
    }

    /** The key was used for another request, or by another caller. */
    public static final class KeyReused extends IdempotencyException {
        public KeyReused() {
            super("key-reused", 422, null);
        }
    }

    /** The caller is past the token rate. */
    public static final class TooManyTokens extends IdempotencyException {
        public TooManyTokens(Duration retryAfter) {
            super("too-many-tokens", 429, retryAfter);
        }
    }

    /** No store could decide. */
    public static final class StoreUnavailable extends IdempotencyException {
        public StoreUnavailable(Throwable cause) {
            super("store-unavailable", 503, SOON);
            initCause(cause);
        }
    }
}
