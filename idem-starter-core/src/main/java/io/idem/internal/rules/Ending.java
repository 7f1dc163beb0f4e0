package io.idem.internal.rules;

/** How a method ended. All but the first and the last are failures. */
public enum Ending {
    SUCCESS,
    /** It returned, and says through {@code unless} or its {@code Errors} that it has failed. */
    REPORTED,
    /** It failed with an answer that the application has chosen for the case, such as a 400. */
    REJECTION,
    /** It returned an error that tells its caller to try again. */
    RETRY,
    /** It threw, or returned a server error. */
    FAILURE,
    /** It returned, and its work goes on. One of the others follows. */
    PENDING;

    /** For a response that the method has returned. */
    public static Ending ofStatus(int status) {
        return switch (status) {
            case 408, 425, 429, 503 -> RETRY;
            // A client corrects these under the same key: its signature, its credentials, a condition.
            case 400, 401, 403, 412, 428 -> REJECTION;
            default -> status >= 500 ? FAILURE : SUCCESS;
        };
    }

    /** For a gateway's own answer to a request that it has not forwarded. */
    public static Ending ofUnforwarded(int status) {
        return status >= 400 && ofStatus(status) == SUCCESS ? REJECTION : ofStatus(status);
    }

    /** Rendering may set another status, as a {@code ResponseBodyAdvice} does. It cannot make a failure a success. */
    public Ending renderedAs(int status) {
        Ending rendered = ofStatus(status);
        return switch (this) {
            case SUCCESS, PENDING -> rendered;
            case REPORTED -> rendered == RETRY ? RETRY : this;
            case REJECTION -> rendered.isAnswer() ? this : rendered;
            case RETRY, FAILURE -> this;
        };
    }

    /** Whether the response is one that a repeat could be given. */
    public boolean isAnswer() {
        return this == SUCCESS || this == REPORTED || this == REJECTION;
    }

    /** What has turned the method's exception into a response. */
    public enum Handler {
        /** An {@code @ExceptionHandler} for that kind of exception. */
        SPECIFIC,
        /** One for {@code Exception}, {@code RuntimeException} or {@code Throwable}. */
        CATCH_ALL,
        /** The exception's own status, a resolver, or a fallback. */
        NONE
    }

    public static Ending ofHandled(int status, Handler handler) {
        boolean chosen = handler == Handler.SPECIFIC || (handler == Handler.NONE && status >= 400);
        return chosen && status < 500 && ofStatus(status) != RETRY ? REJECTION : FAILURE;
    }
}
