package io.idem.internal.servlet;

import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletRequestWrapper;
import java.io.InputStream;
import java.io.Reader;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.util.ReflectionUtils;

/**
 * What the fields of an application's request wrapper say about where the wrapper gets its body. The servlet API has no
 * way to ask that. The fields are only read, and never written.
 */
record WrapperFields(ServletRequestWrapper wrapper, List<Field> fields) {

    /** A field of one of these types leads to a body, but is no place to keep a copy. */
    private static final List<Class<?>> SOURCES = List.of(ServletRequest.class, InputStream.class, Reader.class);

    static WrapperFields of(ServletRequestWrapper wrapper) {
        List<Field> fields = new ArrayList<>();
        ReflectionUtils.doWithFields(
                wrapper.getClass(),
                fields::add,
                field -> field.getDeclaringClass() != ServletRequestWrapper.class
                        && !Modifier.isStatic(field.getModifiers())
                        && field.trySetAccessible());
        return new WrapperFields(wrapper, fields);
    }

    /** Returns whether the wrapper has opened a stream already. */
    boolean holdStream() {
        return values().anyMatch(InputStream.class::isInstance);
    }

    /** Returns whether the wrapper has a reference to the wrapped request, besides the reference that it inherits. */
    boolean holdWrappedRequest() {
        return values().anyMatch(value -> value == wrapper.getRequest());
    }

    /** Assumes the worst: any object of an unknown purpose may be where the wrapper keeps the body. */
    boolean mayHoldCopyOfBody() {
        return fields.stream()
                .filter(field -> !field.getType().isPrimitive() && !isEnclosingInstance(field))
                .anyMatch(field -> SOURCES.stream().noneMatch(source -> source.isAssignableFrom(field.getType())));
    }

    private static boolean isEnclosingInstance(Field field) {
        return field.isSynthetic()
                && field.getType() == field.getDeclaringClass().getEnclosingClass();
    }

    private Stream<Object> values() {
        return fields.stream().flatMap(field -> Stream.ofNullable(ReflectionUtils.getField(field, wrapper)));
    }
}
