package io.idem.spi;

import org.jspecify.annotations.Nullable;

/** A store did not answer. */
public final class StoreException extends RuntimeException {

    private static final long serialVersionUID = 1;

    private final boolean mayHaveApplied;

    private StoreException(String message, @Nullable Throwable cause, boolean mayHaveApplied) {
        super(message, cause);
        this.mayHaveApplied = mayHaveApplied;
    }

    /** The command was never sent, or the store refused it. */
    public static StoreException notApplied(String message, @Nullable Throwable cause) {
        return new StoreException(message, cause, false);
    }

    /** The command was sent, and may have run or may still run. */
    public static StoreException unanswered(String message, Throwable cause) {
        return new StoreException(message, cause, true);
    }

    public boolean mayHaveApplied() {
        return mayHaveApplied;
    }
}
