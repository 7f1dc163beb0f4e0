package io.idem.internal.engine;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** A look-up that does not block. */
@FunctionalInterface
public interface ReactiveRecovery extends GuardedCall.Recovery {

    /** Empty if the call was not done. Otherwise it has the result, which may be none. */
    Mono<Optional<Object>> find();

    @Override
    default GuardedCall.@Nullable Body lookUp() {
        return find().blockOptional()
                .<GuardedCall.Body>map(found -> () -> found.orElse(null))
                .orElse(null);
    }
}
