package io.idem.internal.codec;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * The classes that a stored result may name. Whoever can write to the store must not get to choose any other.
 *
 * @param packages the application's own
 */
record NamedClasses(List<String> packages) {

    private static final Pattern PLAIN_VALUES = Pattern.compile(
            "java\\.lang\\.(String|Boolean|Character|Byte|Short|Integer|Long"
                    + "|Float|Double|Object)|java\\.(math|time)\\.\\w+|java\\.sql\\.(Date|Time|Timestamp)|java\\.net\\.URI|java\\.util\\."
                    + "(UUID|Date|Currency|Locale|(Array|Linked)List|ArrayDeque|(Hash|LinkedHash|Tree)(Map|Set)|concurrent\\.Concurrent"
                    + "HashMap|(Immutable)?Collections\\$\\w+|Arrays\\$ArrayList)|kotlin\\.collections\\.Empty\\w+|\\[+[ZBCSIJFD]");

    /** @param declared the type of the place where it stands */
    boolean allows(Class<?> declared, String given) {
        // An array counts as its elements.
        String name = given.replaceFirst("^\\[+L(.*);$", "$1");
        boolean known = PLAIN_VALUES.matcher(name).matches()
                || Stream.concat(packages.stream(), ownPackageOf(declared))
                        .anyMatch(each -> name.startsWith(each + "."));
        try {
            // This runs none of the class's code.
            return known && declared.isAssignableFrom(Class.forName(given, false, loaderOf(declared)));
        } catch (ClassNotFoundException | LinkageError gone) {
            return false;
        }
    }

    /** A library's interface has its implementations, and a sealed class its subclasses, beside it. */
    private static Stream<String> ownPackageOf(Class<?> declared) {
        return Stream.of(declared.getPackageName()).filter(name -> !name.matches("(javax?|jdk|sun|kotlin)(\\..*)?"));
    }

    private static @Nullable ClassLoader loaderOf(Class<?> declared) {
        return declared.getClassLoader() != null ? declared.getClassLoader() : ClassUtils.getDefaultClassLoader();
    }
}
