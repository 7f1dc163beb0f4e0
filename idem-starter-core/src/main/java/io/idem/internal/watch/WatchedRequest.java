package io.idem.internal.watch;

import io.idem.internal.delivery.Delivery;
import io.idem.internal.effect.Effect;
import io.idem.internal.effect.EffectFrame;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collection;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One try at an HTTP request from a guarded call, whichever client makes it. */
final class WatchedRequest {

    private static final Set<String> READS = Set.of("GET", "HEAD", "OPTIONS");

    private final EffectFrame frame;
    private final AtomicBoolean awaited = new AtomicBoolean();

    private final Delivery delivery = new Delivery();

    /** Null for a request that does no harm when it is sent again. */
    private final @Nullable Effect effect;

    WatchedRequest(
            EffectFrame frame,
            Harmless harmless,
            String method,
            String url,
            Collection<? extends Collection<String>> headers,
            boolean asksForToken) {
        String target = Harmless.targetOf(url);
        this.frame = frame;
        this.effect = READS.contains(method) || harmless.isUrl(target) || asksForToken
                ? null
                : frame.request(new Effect.Name(method + " " + target, "idem.safe-to-repeat.urls=" + target), headers);
    }

    /** Empty for a request that the HTTP library may treat as it likes. One with a step key is sent once too. */
    Optional<Delivery> delivery() {
        return effect == null ? Optional.empty() : Optional.of(delivery);
    }

    boolean isEffect() {
        return effect != null && effect.counts();
    }

    /** Whether {@link #begin} may wait for the store. */
    boolean needsMark() {
        return effect != null && effect.needsMark();
    }

    /** Throws a refusal if the request must not be sent. */
    void begin() {
        if (effect != null) {
            effect.begin();
        }
        awaited.set(true);
        frame.requestSent();
    }

    void answered(int status) {
        stopWaiting(() -> frame.requestEnded(status));
        if (effect != null) {
            effect.answered(delivery.traceOf(status));
        }
    }

    void failed(Throwable failure) {
        frame.accountFor(failure);
        stopWaiting(() -> frame.requestEnded(0));
        if (effect != null) {
            effect.end(delivery.traceOf(failure));
        }
    }

    /** Its outcome stays unknown. */
    void cancelled(boolean inBlockingCall) {
        stopWaiting(() -> frame.requestCancelled(inBlockingCall));
    }

    private void stopWaiting(Runnable report) {
        if (awaited.getAndSet(false)) {
            report.run();
        }
    }

    /** An effect's answer that breaks off leaves its outcome unknown, which the call's failure then shows. */
    void bodyFailed(Throwable failure) {
        if (!isEffect()) {
            frame.accountFor(failure);
        }
    }

    InputStream body(InputStream body) {
        return new FilterInputStream(body) {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                try {
                    return in.read(into, offset, length);
                } catch (IOException | RuntimeException e) {
                    bodyFailed(e);
                    throw e;
                }
            }
        };
    }
}
