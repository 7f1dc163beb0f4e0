package io.idem.internal.http;

import io.idem.IdempotencyException;
import io.idem.internal.aop.Placement;
import io.idem.internal.rules.Ending;
import org.jspecify.annotations.Nullable;
import org.springframework.web.method.HandlerMethod;

/**
 * The state of one call of a guarded handler, under Spring MVC and WebFlux alike. Each attempt of the call gets a new
 * capture, and a call that turns out to be a repeat gets a replay. The two web stacks differ in how they write a response,
 * and ask this class which response to write.
 *
 * <p>The fields are volatile because an asynchronous request moves from thread to thread.
 */
public final class CallState {

    /** Where the response to the request comes from, as things stand. */
    public enum Answer {
        /** Spring renders what the handler returns or throws, as it would without idem. */
        LEFT_TO_SPRING,
        /** The handler has run, and idem has rendered its return value or has failed to. See {@link Rendering}. */
        RENDERED_IN_CALL,
        /** The call is a repeat, and the record has a return value for Spring to render. */
        STORED_VALUE,
        /** The call is a repeat, and the record has the first call's whole response. */
        STORED_RESPONSE
    }

    private final HandlerValues values;
    private final Placement placement;

    /** The capture of the latest attempt. It stays beside a replay, because that attempt must still be ended. */
    private volatile @Nullable ResponseCapture capture;

    private volatile @Nullable ResponseReplay replay;

    /**
     * Begins a call.
     *
     * @param placement the advice that idem has found in its own proxy
     * @param proxy the proxy that has idem's advice
     */
    public CallState(HandlerValues values, Placement placement, Object proxy) {
        HandlerMethod handler = values.handler();
        // A second proxy around idem's proxy has advice that idem cannot see, and that advice may change the result.
        boolean behindSecondProxy = handler != null && handler.getBean() != proxy;
        this.values = values;
        this.placement = new Placement(
                placement.ownTransaction(),
                placement.advisedOutside() || behindSecondProxy,
                placement.postAuthorized());
    }

    public HandlerValues values() {
        return values;
    }

    public Placement placement() {
        return placement;
    }

    public Answer answer() {
        ResponseReplay repeat = replay;
        if (repeat != null) {
            return repeat.response() == null ? Answer.STORED_VALUE : Answer.STORED_RESPONSE;
        }
        return rendering() instanceof Rendering.NotTried ? Answer.LEFT_TO_SPRING : Answer.RENDERED_IN_CALL;
    }

    /** Returns whether idem provides the response, so that Spring must not render the handler's return value. */
    public boolean isAnswered() {
        return switch (answer()) {
            case RENDERED_IN_CALL, STORED_RESPONSE -> true;
            case LEFT_TO_SPRING, STORED_VALUE -> false;
        };
    }

    /** Drops the earlier attempt, if there was one, and follows the next attempt. */
    public void beginAttempt(ResponseCapture next) {
        dropAttempt();
        capture = next;
    }

    /** Ends the latest attempt and undoes its response, so that another attempt in this request can start afresh. */
    public void dropAttempt() {
        ResponseCapture current = capture;
        if (current != null && current.hasRun()) {
            current.end(false);
            current.restoreResponse();
        }
    }

    /** Returns whether the handler has returned or thrown in the latest attempt. */
    public boolean hasRun() {
        ResponseCapture current = capture;
        return current != null && current.hasRun();
    }

    public Rendering rendering() {
        ResponseCapture current = capture;
        return current == null ? Rendering.NOT_TRIED : current.rendering();
    }

    public void beginReplay(ResponseReplay next) {
        replay = next;
    }

    /** Returns null unless the call is a repeat. */
    public @Nullable ResponseReplay replay() {
        return replay;
    }

    /**
     * Returns whether the replay is sent even if something throws now. Outer advice may fail on the placeholder that a
     * repeat returns, and that says nothing about the call. A failure over the first call's real value does count, since
     * method security refuses a caller in that way.
     */
    public boolean replaySurvivesFailure() {
        ResponseReplay repeat = replay;
        return repeat != null && !repeat.hasRealValue();
    }

    /** Notes that an exception is about to go to this kind of exception handler. */
    public void failed(Ending.Handler handler) {
        ResponseCapture current = capture;
        if (current != null) {
            current.failedOutside(handler);
        }
        if (!replaySurvivesFailure()) {
            replay = null;
        }
    }

    /** Notes the value or the failure with which the handler's asynchronous work has ended. */
    public void workEnded(@Nullable Object result) {
        ResponseCapture current = capture;
        if (current != null) {
            current.workEnded(result);
        }
    }

    /** Returns whether {@link #end} will write to the store, and so may block. */
    public boolean awaitsFinalOutcome() {
        ResponseCapture current = capture;
        return current != null && current.awaitsFinalOutcome();
    }

    /**
     * Settles the record at the end of the request.
     *
     * @param answered whether the held response is what the client gets
     */
    public void end(boolean answered) {
        ResponseCapture current = capture;
        if (current != null) {
            current.end(answered);
        }
    }

    /** Asked after {@link #end}. If it is not null, the held response is dropped, and the client gets this refusal. */
    public @Nullable IdempotencyException refusalInPlaceOfAnswer() {
        ResponseCapture current = capture;
        return current == null ? null : current.context.refusalInPlaceOfAnswer();
    }
}
