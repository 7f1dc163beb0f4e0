package io.idem.internal.http;

import io.idem.internal.aop.HttpCall;
import io.idem.spi.Bytes;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The HTTP request during which a guarded service is called.
 *
 * @param attribute reads an attribute of the request
 * @param setAttribute writes an attribute of the request
 */
public record SurroundingRequest(
        String header,
        Supplier<@Nullable String> key,
        Function<String, @Nullable Object> attribute,
        BiConsumer<String, Object> setAttribute,
        Runnable markReplayed)
        implements HttpCall.Surrounding {

    private static final String CALLED = SurroundingRequest.class.getName() + ".called.";
    private static final String RAN = SurroundingRequest.class.getName() + ".ran.";

    @Override
    public @Nullable String clientKey() {
        return key.get();
    }

    @Override
    public void begin(String operation, Bytes fingerprint) {
        Object earlier = attribute.apply(CALLED + operation);
        if (earlier != null && !earlier.equals(fingerprint)) {
            throw new IllegalStateException(
                    "'" + operation + "' was called twice in one request, with other arguments, and the"
                            + " request's key can stand for only one call. Set 'key' in its @Idempotent, to what tells the calls apart.");
        }
        setAttribute.accept(CALLED + operation, fingerprint);
    }

    @Override
    public void answered(String operation, boolean replayed) {
        if (!replayed) {
            setAttribute.accept(RAN + operation, true);
        } else if (attribute.apply(RAN + operation) == null) {
            markReplayed.run();
        }
    }
}
