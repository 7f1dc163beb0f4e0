package io.idem.internal.step;

import io.idem.internal.effect.Frame;
import io.idem.internal.journal.Journal;
import io.idem.internal.key.Identity;
import java.util.List;
import javax.crypto.SecretKey;

/** A run in which the application may start a step: a call, or a step of that call. */
public interface StepHost {

    /** The call's, also inside a step. */
    Journal journal();

    /** The call's, also inside a step. */
    Milestones milestones();

    /** False while the call's steps are being undone. A step may then be replayed, and not started. */
    boolean mayAct();

    Identity callIdentity();

    /** The keys that the call had when it began. */
    List<SecretKey> encryptionKeys();

    /** For the application's {@code stepKey}. It may wait for the store. */
    String handOutStepKey(String name);

    /** Every run is one. */
    static StepHost at(Frame frame) {
        return (StepHost) frame.run();
    }
}
