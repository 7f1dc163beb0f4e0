package io.idem.internal.reactive;

import java.util.concurrent.ThreadPoolExecutor;
import reactor.blockhound.BlockHound;
import reactor.blockhound.integration.BlockHoundIntegration;

/** For applications that test with BlockHound. A pool that starts a thread holds its own lock for a moment, and waits for no I/O. */
public final class BlockHoundAllowance implements BlockHoundIntegration {

    @Override
    public void applyTo(BlockHound.Builder builder) {
        builder.allowBlockingCallsInside(ThreadPoolExecutor.class.getName(), "addWorker");
    }
}
