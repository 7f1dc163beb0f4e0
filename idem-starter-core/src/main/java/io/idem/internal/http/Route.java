package io.idem.internal.http;

import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.util.AntPathMatcher;

/** One method and path pattern of a handler. */
public record Route(String method, String pattern) {

    private static final AntPathMatcher PATHS = new AntPathMatcher();

    /** Matches a path variable, whose regular expression may have braces of its own. */
    private static final Pattern VARIABLE = Pattern.compile("\\{([^:{}]+)(?::(?:[^{}]|\\{[^{}]*})*)?}");

    /**
     * Returns the handler's default operation name. The name goes into every record id, so it leaves out the names and
     * expressions of variables, which a refactoring may change.
     */
    public String name() {

        StringBuilder name = new StringBuilder(method).append(' ');
        int depth = 0;
        for (int i = 0; i < pattern.length(); i++) {
            char c = pattern.charAt(i);
            depth -= c == '}' ? 1 : 0;
            if (depth == 0) {
                name.append(c);
            }
            depth += c == '{' ? 1 : 0;
        }
        return name.toString();
    }

    /**
     * Translates a path on the other route into the path on this route that has the same variables. Returns null if the
     * routes' variables differ, or if a route has a wildcard.
     */
    @Nullable
    public String equivalentPath(String path, Route other) {
        if (pattern.equals(other.pattern)) {
            return path;
        }
        // The dispatcher's own path may stand before the pattern.
        for (int from = 0; from >= 0 && from < path.length(); from = path.indexOf('/', from + 1)) {
            String rest = path.substring(from);
            if (PATHS.match(other.withoutExpressions(), rest)) {
                return withoutExpressions().contains("*")
                                || other.withoutExpressions().contains("*")
                        ? null
                        : expand(
                                path.substring(0, from),
                                PATHS.extractUriTemplateVariables(other.withoutExpressions(), rest));
            }
        }
        return null;
    }

    private @Nullable String expand(String prefix, Map<String, String> values) {
        Set<String> names =
                VARIABLE.matcher(pattern).results().map(each -> each.group(1)).collect(Collectors.toSet());
        return names.equals(values.keySet())
                ? prefix
                        + VARIABLE.matcher(pattern)
                                .replaceAll(each -> Matcher.quoteReplacement(values.getOrDefault(each.group(1), "")))
                : null;
    }

    /**
     * Removes the variables' regular expressions. They apply to the decoded path, and a fingerprint has the raw path.
     */
    private String withoutExpressions() {
        return VARIABLE.matcher(pattern).replaceAll("{$1}");
    }
}
