package io.idem.internal.key;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.Label;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What makes a call the same as another.
 *
 * @param keyed whether the id comes from a key, so that it names this call and no later one
 * @param token the terms of the one-time token that is the key, if it is one
 * @param stepSeed what step keys are made from, beside the id
 */
public record Identity(
        Bytes id,
        Bytes fingerprint,
        Bytes audience,
        Label label,
        boolean keyed,
        @Nullable TokenTerms token,
        Bytes stepSeed,
        Variants variants) {

    Identity(Bytes id, Bytes fingerprint, Bytes audience, Label label, boolean keyed, @Nullable TokenTerms token) {
        this(id, fingerprint, audience, label, keyed, token, fingerprint, Variants.NONE);
    }

    /** For a fingerprint that may differ between two tries of one request. */
    public Identity withStepKeysByKeyAlone() {
        return new Identity(id, fingerprint, audience, label, keyed, token, Bytes.EMPTY, variants);
    }

    public Identity with(Variants others) {
        return new Identity(id, fingerprint, audience, label, keyed, token, stepSeed, others);
    }

    /** Takes a record's fingerprint if that is this request in another form, and so finds that call's steps and step keys. */
    public Identity meeting(Bytes recorded) {
        return recorded.equals(fingerprint) || !variants.fingerprints().test(recorded)
                ? this
                : new Identity(
                        id,
                        recorded,
                        audience,
                        label,
                        keyed,
                        token,
                        stepSeed.length() == 0 ? stepSeed : recorded,
                        variants);
    }

    /** Without the caller's name in the label. */
    Identity unnamed() {
        Label bare = new Label(label.namespace(), label.operation(), label.key(), "", label.traceId());
        return new Identity(id, fingerprint, audience, bare, keyed, null, stepSeed, variants);
    }

    /** The expiry is on the store's clock. It is null for a token that the store itself keeps and expires. */
    public record TokenTerms(Duration ttl, @Nullable Instant expiresAt) {}

    public Identity withToken(TokenTerms token) {
        return new Identity(id, fingerprint, audience, label, keyed, token);
    }

    /** A bid for the record by a new owner. The record is what makes a token one-time, so it must outlive it. */
    public Claim claim(Duration lease, Duration retention) {
        Duration kept = token != null && token.ttl().compareTo(retention) > 0 ? token.ttl() : retention;
        boolean needsToken = token != null && token.expiresAt() == null;
        return new Claim(id, UUID.randomUUID(), fingerprint, audience, label, lease, kept, needsToken, null);
    }

    /** A step is a call of its own, under this one's key and request. */
    public Identity step(String name) {
        requireKey();
        return new Identity(
                stepId(id, fingerprint, name), fingerprint, Audience.ITS_CALL, stepLabel(label, name), true, null);
    }

    public static Label stepLabel(Label call, String name) {
        return new Label(call.namespace(), call.operation() + "#" + name, call.key(), call.caller(), call.traceId());
    }

    public static Bytes stepId(Bytes callId, Bytes fingerprint, String name) {
        return new Digest()
                .add("step")
                .add(callId.array())
                .add(fingerprint.array())
                .add(name)
                .full();
    }

    public void requireKey() {
        if (!keyed) {
            throw new IllegalStateException(
                    "A call of '" + label.operation()
                            + "' has no key, because its method has source = CONTENT or its request has sent no key. Such a call has no steps or step keys, because a later call with the same content would get this call's steps.");
        }
    }

    /**
     * Has the version and variant bits of a random UUID, which some APIs check. Each salt is empty until an operator has
     * freed the call, or the step.
     */
    public String stepKey(String step, Bytes callSalt, Bytes stepSalt) {
        Digest digest = new Digest().add(id.array()).add(stepSeed.array()).add(step);
        if (callSalt.length() + stepSalt.length() > 0) {
            digest.add(callSalt.array()).add(stepSalt.array());
        }
        return asUuid(digest);
    }

    /** The key for the undo of the step that has had this key. */
    public static String undoKey(String stepKey) {
        return asUuid(new Digest().add("undo").add(stepKey));
    }

    private static String asUuid(Digest digest) {
        ByteBuffer bits = ByteBuffer.wrap(digest.full().array());
        long high = (bits.getLong() & ~0xF000L) | 0x4000L;
        long low = (bits.getLong() & ~(3L << 62)) | (2L << 62);
        return new UUID(high, low).toString();
    }
}
