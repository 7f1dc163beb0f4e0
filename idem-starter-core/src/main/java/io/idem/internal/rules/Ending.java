package io.idem.internal.rules;

/** How a method ended. */
public enum Ending {
    SUCCESS,
    /** It returned, and says that it did nothing. */
    DECLINE,
    /** It threw, or returned an error. */
    FAILURE,
    /** It returned an error that tells its caller to try again. */
    RETRY,
    /** It returned, and its work goes on. One of the others follows. */
    PENDING;

    public static Ending ofStatus(int status) {
        if (status == 408 || status == 425 || status == 429 || status == 503) {
            return RETRY;
        }
        return status >= 500 ? FAILURE : SUCCESS;
    }
}
