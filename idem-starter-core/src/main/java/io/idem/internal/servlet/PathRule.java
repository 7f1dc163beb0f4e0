package io.idem.internal.servlet;

import io.idem.internal.aop.HttpCall;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/** One of {@code idem.http.rules}. */
public record PathRule(List<PathPattern> paths, Set<String> methods, HttpCall.Terms terms) {

    public static PathRule of(List<String> paths, List<String> methods, HttpCall.Terms terms) {
        PathPatternParser parser = PathPatternParser.defaultInstance;
        return new PathRule(
                paths.stream()
                        .map(path -> parser.parse(parser.initFullPathPattern(path.strip())))
                        .toList(),
                methods.stream()
                        .map(method -> method.strip().toUpperCase(Locale.ROOT))
                        .collect(Collectors.toSet()),
                terms);
    }

    boolean matches(String method, String path) {
        if (!methods.contains(method)) {
            return false;
        }
        PathContainer parsed = PathContainer.parsePath(path);
        return paths.stream().anyMatch(pattern -> pattern.matches(parsed));
    }
}
