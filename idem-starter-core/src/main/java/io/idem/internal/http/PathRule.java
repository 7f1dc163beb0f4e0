package io.idem.internal.http;

import io.idem.internal.aop.HttpCall;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.springframework.http.server.PathContainer;
import org.springframework.web.util.pattern.PathPattern;
import org.springframework.web.util.pattern.PathPatternParser;

/** One entry of {@code idem.http.rules}. */
public record PathRule(List<PathPattern> paths, List<PathPattern> excluded, Set<String> methods, HttpCall.Terms terms) {

    public static PathRule of(List<String> paths, List<String> excluded, List<String> methods, HttpCall.Terms terms) {
        return new PathRule(
                parse(paths),
                parse(excluded),
                methods.stream()
                        .map(method -> method.strip().toUpperCase(Locale.ROOT))
                        .collect(Collectors.toSet()),
                terms);
    }

    private static List<PathPattern> parse(List<String> paths) {
        PathPatternParser parser = PathPatternParser.defaultInstance;
        return paths.stream()
                .map(path -> parser.parse(parser.initFullPathPattern(path.strip())))
                .toList();
    }

    public boolean matches(String method, String path) {
        return methods.contains(method) && anyMatches(paths, path) && !anyMatches(excluded, path);
    }

    /** Returns whether some request may match both this rule and a handler's pattern. */
    public boolean overlaps(String method, String pattern) {
        return methods.contains(method)
                && !anyMatches(excluded, pattern)
                && paths.stream()
                        .anyMatch(own -> overlap(own.getPatternString().split("/", -1), pattern.split("/", -1)));
    }

    private static boolean anyMatches(List<PathPattern> patterns, String path) {
        if (patterns.isEmpty()) {
            return false;
        }
        PathContainer parsed = PathContainer.parsePath(path);
        return patterns.stream().anyMatch(pattern -> pattern.matches(parsed));
    }

    private static boolean overlap(String[] one, String[] other) {
        for (int i = 0; i < Math.max(one.length, other.length); i++) {
            if (takesTheRest(one, i) || takesTheRest(other, i)) {
                return true;
            }
            if (i >= one.length
                    || i >= other.length
                    || !(one[i].equals(other[i]) || (one[i] + other[i]).matches(".*[{*?].*"))) {
                return false;
            }
        }
        return true;
    }

    private static boolean takesTheRest(String[] segments, int index) {
        return index < segments.length && (segments[index].equals("**") || segments[index].startsWith("{*"));
    }
}
