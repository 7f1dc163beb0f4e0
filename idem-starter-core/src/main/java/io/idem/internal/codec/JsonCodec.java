package io.idem.internal.codec;

import com.fasterxml.jackson.annotation.JsonFormat;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.idem.codec.ResultCodec;
import java.io.IOException;
import java.lang.reflect.Type;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A codec that can also name the classes that a declared type, such as {@code Object} or an interface, leaves open. */
interface JsonCodec extends ResultCodec {

    /** With its classes, a value is written whole, not as an API shows it. What is marked as a secret stays out. */
    Set<Class<?>> PRESENTATION = Set.of(JsonFormat.class, JsonInclude.class);

    static JsonProperty.@Nullable Access readable(JsonProperty.@Nullable Access access) {
        return access == JsonProperty.Access.READ_ONLY ? JsonProperty.Access.AUTO : access;
    }

    /** Reads exactly one value as the JDK's maps, lists and plain values. No module takes part, since Scala's would choose its own. */
    @Nullable
    Object decodePlain(byte[] bytes) throws IOException;

    /** Also writes the fields that {@code @JsonInclude} would leave out. */
    byte[] encodeAllFields(Object value) throws IOException;

    byte[] encodeWithClasses(Object value, Type type) throws IOException;

    @Nullable
    Object decodeWithClasses(byte[] bytes, Type type) throws IOException;
}
