package io.idem.internal.http;

/**
 * Whether idem has rendered a handler's return value inside the guarded call. Rendering there, before Spring would, lets
 * the response be stored in the handler's own transaction.
 */
public sealed interface Rendering {

    Rendering NOT_TRIED = new NotTried();

    /** The return value is left for Spring to render. */
    record NotTried() implements Rendering {}

    /** The held response is complete, and has this status. */
    record Done(int status) implements Rendering {}

    /**
     * The rendering has thrown. Without idem the transaction would have committed first, so the failure is passed on only
     * after the commit.
     */
    record Failed(Throwable failure) implements Rendering {}
}
