package io.idem.internal.codec;

import java.lang.reflect.Type;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;

/** Return types that stand for a value still to come. */
public final class Futures {

    private Futures() {}

    /** {@code CompletableFuture}, {@code CompletionStage} or {@code Future}. */
    public static boolean isFuture(Type type) {
        Class<?> raw = ResolvableType.forType(type).toClass();
        return raw != Object.class && raw.isAssignableFrom(CompletableFuture.class);
    }

    /** Any type whose work begins only when somebody subscribes to it. */
    public static boolean isReactive(Class<?> type) {
        return Flow.Publisher.class.isAssignableFrom(type)
                || (!isFuture(type)
                        && ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null);
    }

    /** The type of a future's value; any other type itself. */
    public static Type valueType(Type type) {
        return isFuture(type) ? firstArgument(type) : type;
    }

    public static Type firstArgument(Type type) {
        ResolvableType argument = ResolvableType.forType(type).getGeneric(0);
        return argument.equals(ResolvableType.NONE) ? Object.class : argument.getType();
    }
}
