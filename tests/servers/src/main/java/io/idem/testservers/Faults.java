package io.idem.testservers;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What a proxy currently does to the traffic of all its connections. */
final class Faults {

    private final List<Trigger> triggers = new ArrayList<>();
    private boolean held;
    private volatile Duration replyDelay = Duration.ZERO;

    synchronized void hold() {
        held = true;
    }

    synchronized void resume() {
        held = false;
        notifyAll();
    }

    synchronized void awaitResumed() throws InterruptedException {
        while (held) {
            wait();
        }
    }

    void delayReplies(Duration delay) {
        replyDelay = delay;
    }

    Duration replyDelay() {
        return replyDelay;
    }

    synchronized Trigger arm(Trigger trigger) {
        triggers.add(trigger);
        return trigger;
    }

    /** Fires and disarms the oldest trigger that these bytes match. */
    synchronized Optional<Trigger> fire(String before, String chunk) {
        Optional<Trigger> match = triggers.stream()
                .filter(trigger -> trigger.matches(before, chunk))
                .findFirst();
        match.ifPresent(trigger -> {
            triggers.remove(trigger);
            trigger.fire();
        });
        return match;
    }
}
