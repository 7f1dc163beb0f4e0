package io.idem.internal.rules;

import java.util.concurrent.CancellationException;

/** idem has cancelled a reactive call that nobody waits for. No client has been told anything. */
public final class Unattended extends CancellationException {

    private static final long serialVersionUID = 1;

    public Unattended() {
        super("The call has gone on for idem.unattended-time with no caller waiting for it");
    }
}
