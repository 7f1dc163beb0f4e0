package io.idem.internal.engine;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * A look-up that does not block.
 *
 * @param find empty if the call was not done. Otherwise it has the result, which may be none
 */
public record ReactiveRecovery(Mono<Optional<Object>> find) implements GuardedCall.Recovery {

    @Override
    public GuardedCall.@Nullable Body lookUp() {
        return find.blockOptional()
                .<GuardedCall.Body>map(found -> () -> found.orElse(null))
                .orElse(null);
    }
}
