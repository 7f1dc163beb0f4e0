package io.idem.internal.codec;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;
import org.springframework.core.ResolvableType;
import org.springframework.util.ClassUtils;

/** A generic type as a text that can be stored, such as {@code java.util.List com.example.Charge}. */
public final class TypeTexts {

    private TypeTexts() {}

    /** The name of the type's class, followed by the text of each of that class's type arguments. */
    public static String of(Type type) {
        return type instanceof Class<?> plain && plain.getTypeParameters().length == 0
                ? plain.getName()
                : of(ResolvableType.forType(type));
    }

    private static String of(ResolvableType type) {
        StringBuilder text = new StringBuilder(type.toClass().getName());
        for (int i = 0; i < type.toClass().getTypeParameters().length; i++) {
            // A raw type's arguments are its bounds, and a bound may name the type itself.
            boolean isGiven = type.getType() instanceof ParameterizedType;
            text.append(' ').append(isGiven ? of(type.getGeneric(i)) : Object.class.getName());
        }
        return text.toString();
    }

    /** Returns null if this node lacks one of the classes, or has it with other type parameters. */
    public static @Nullable Type resolve(String text, @Nullable ClassLoader loader) {
        Iterator<String> names = List.of(text.split(" ", -1)).iterator();
        try {
            Type type = next(names, loader).getType();
            return names.hasNext() ? null : type;
        } catch (ClassNotFoundException | LinkageError | NoSuchElementException changed) {
            return null;
        }
    }

    private static ResolvableType next(Iterator<String> names, @Nullable ClassLoader loader)
            throws ClassNotFoundException {
        Class<?> type = ClassUtils.forName(names.next(), loader);
        ResolvableType[] arguments = new ResolvableType[type.getTypeParameters().length];
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = next(names, loader);
        }
        return arguments.length == 0
                ? ResolvableType.forClass(type)
                : ResolvableType.forClassWithGenerics(type, arguments);
    }
}
