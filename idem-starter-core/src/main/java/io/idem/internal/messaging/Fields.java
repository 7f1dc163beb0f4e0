package io.idem.internal.messaging;

import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;

/** Reads the containers' settings that have a setter and no getter, so that idem adds to them and replaces none. */
final class Fields {

    private Fields() {}

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    static <T> @Nullable T read(Object target, String name) {
        return (T) new DirectFieldAccessor(target).getPropertyValue(name);
    }
}
