package io.idem.tests.effects;

import io.idem.SafeToRepeat;
import java.util.concurrent.Callable;

/** Whatever a test does in here is safe to repeat. */
class Safe {

    @SafeToRepeat
    String run(Callable<String> work) throws Exception {
        return work.call();
    }
}
