package io.idem.internal.codec;

import io.idem.codec.ResultCodec;
import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/** A codec that can also name the classes that a declared type, such as {@code Object} or an interface, leaves open. */
interface JsonCodec extends ResultCodec {

    byte[] encodeWithClasses(Object value, Type type) throws IOException;

    @Nullable
    Object decodeWithClasses(byte[] bytes, Type type) throws IOException;
}
