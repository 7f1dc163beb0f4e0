package io.idem.benchmark;

import io.r2dbc.pool.ConnectionPool;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.r2dbc.R2dbcAutoConfiguration;
import org.springframework.boot.r2dbc.ConnectionFactoryBuilder;

/** Loads another build of idem beside the current one, so that both run on the same compiled Spring, Tomcat and drivers. */
final class Build extends URLClassLoader {

    /** idem makes a subclass of the R2DBC pool, which must see this build's types. Spring Boot's classes make that pool. */
    private static final List<String> LOADED_ANEW = List.of(
            "io.idem.",
            "io.r2dbc.pool.",
            "org.springframework.boot.r2dbc.",
            "org.springframework.boot.autoconfigure.r2dbc.");

    private Build(URL[] urls) {
        super(urls, Build.class.getClassLoader());
    }

    /** The starters' jars in this folder and below, and the benchmark's controllers anew, since those name idem's classes. */
    static ClassLoader in(Path jars) {
        try (Stream<Path> files = Files.walk(jars)) {
            List<URL> urls = Stream.of(
                            Build.class,
                            ConnectionPool.class,
                            ConnectionFactoryBuilder.class,
                            R2dbcAutoConfiguration.class)
                    .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                    .collect(Collectors.toCollection(ArrayList::new));
            for (Path jar :
                    files.filter(file -> file.toString().endsWith(".jar")).toList()) {
                urls.add(jar.toUri().toURL());
            }
            return new Build(urls.toArray(URL[]::new));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (LOADED_ANEW.stream().noneMatch(name::startsWith)) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }

    @Override
    public @Nullable URL getResource(String name) {
        return name.startsWith("io/idem/") ? findResource(name) : super.getResource(name);
    }

    /** Leaves out the lists of auto-configurations that the current starters have. */
    @Override
    public Enumeration<URL> getResources(String name) throws IOException {
        List<URL> all = Collections.list(getParent().getResources(name));
        all.removeIf(url -> url.getPath().contains("/idem-starter-"));
        Collections.list(findResources(name)).stream()
                .filter(url -> url.getPath().contains("/idem-starter-"))
                .forEach(all::add);
        return Collections.enumeration(all);
    }
}
