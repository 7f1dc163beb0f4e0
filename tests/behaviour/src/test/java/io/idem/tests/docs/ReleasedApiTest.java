package io.idem.tests.docs;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.tests.faults.Remote;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A program that was compiled against release 0.2.0 still links. */
class ReleasedApiTest {

    @Test
    void everyDocumentedSignatureIsStillThere() throws Exception {
        List<Path> jars = Remote.releasedJars("0.2.0").map(Path::of).toList();
        List<URL> classPath = new ArrayList<>();
        for (Path entry : Stream.concat(
                        jars.stream(), Remote.classPathWithoutStarters().map(Path::of))
                .toList()) {
            classPath.add(entry.toUri().toURL());
        }
        List<String> released = new ArrayList<>();
        List<String> current = new ArrayList<>();
        try (URLClassLoader loader =
                new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            for (String name : documentedTypesIn(jars)) {
                Class<?> type = Class.forName(name, false, loader);
                if (Modifier.isPublic(type.getModifiers())) {
                    released.addAll(signaturesOf(type));
                    current.addAll(signaturesOf(Class.forName(name)));
                }
            }
        }

        assertThat(released).hasSizeGreaterThan(100);
        released.removeAll(current);
        assertThat(released).as("what has changed or gone").isEmpty();
    }

    private static List<String> documentedTypesIn(List<Path> jars) throws IOException {
        List<String> names = new ArrayList<>();
        for (Path jar : jars) {
            try (JarFile file = new JarFile(jar.toFile())) {
                file.stream()
                        .map(entry -> entry.getName().replace('/', '.'))
                        .filter(
                                name -> name.matches(
                                        "io\\.idem\\.(codec\\.ResultCodec|spi\\.[\\w$]+|jdbc\\.Idempotency\\w+|[A-Z][\\w$]*)\\.class"))
                        .forEach(name -> names.add(name.replace(".class", "")));
            }
        }
        return names;
    }

    /** An annotation's defaults count, and so does whether a lambda can implement the type. */
    private static List<String> signaturesOf(Class<?> type) {
        Stream<String> kind = Stream.of(
                type.toGenericString().replace("sealed ", "") + " extends " + type.getGenericSuperclass(),
                type.getName() + (type.isAnnotationPresent(FunctionalInterface.class) ? " is functional" : ""));
        Stream<String> methods = Stream.of(type.getDeclaredMethods())
                .map(method ->
                        method.toGenericString() + " " + Arrays.deepToString(new Object[] {method.getDefaultValue()}));
        return Stream.of(
                        kind,
                        Stream.of(type.getGenericInterfaces())
                                .map(each -> type.getName() + " is a " + each.getTypeName()),
                        methods.filter(method -> method.startsWith("public")),
                        Stream.of(type.getConstructors()).map(Constructor::toGenericString),
                        Stream.of(type.getFields()).map(Field::toGenericString))
                .flatMap(signatures -> signatures)
                .toList();
    }
}
