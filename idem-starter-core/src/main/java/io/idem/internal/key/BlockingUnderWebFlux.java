package io.idem.internal.key;

import org.jspecify.annotations.Nullable;

/** WebFlux keeps a request in its subscriber's context, so blocking code there can tell neither its caller nor its tenant. */
public record BlockingUnderWebFlux(boolean underWebFlux, boolean hasTenants) {

    /**
     * Why such code must not be guarded, or null if it may.
     *
     * @param showsAnswer whether it has a result that is not for everybody
     */
    public @Nullable String objection(boolean showsAnswer, boolean knowsTenant) {
        if (underWebFlux && hasTenants && !knowsTenant) {
            return "under WebFlux blocking code cannot tell its tenant. Instead, guard a method that returns a Mono";
        }
        return underWebFlux && showsAnswer
                ? "under WebFlux blocking code cannot tell its caller. Instead, guard a method that returns a Mono, or set the scope to GLOBAL if anybody may see its answer"
                : null;
    }
}
