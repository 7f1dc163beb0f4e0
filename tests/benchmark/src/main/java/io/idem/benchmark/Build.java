package io.idem.benchmark;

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
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Loads another build of idem beside the current one, so that both run on the same compiled Spring, Tomcat and drivers. */
final class Build extends URLClassLoader {

    private Build(URL[] urls) {
        super(urls, Build.class.getClassLoader());
    }

    /** The starters' jars in this folder and below, and the benchmark's controllers anew, since those name idem's classes. */
    static ClassLoader in(Path jars) {
        try (Stream<Path> files = Files.walk(jars)) {
            List<URL> urls = new ArrayList<>(
                    List.of(Build.class.getProtectionDomain().getCodeSource().getLocation()));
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
        if (!name.startsWith("io.idem.")) {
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
        all.addAll(Collections.list(findResources(name)));
        return Collections.enumeration(all);
    }
}
