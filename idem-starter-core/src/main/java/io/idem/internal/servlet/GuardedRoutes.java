package io.idem.internal.servlet;

import io.idem.IdempotencySetupException;
import io.idem.internal.aop.Guard;
import io.idem.internal.aop.HttpCall;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.Environment;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.util.ServletRequestPathUtils;
import org.springframework.web.util.UrlPathHelper;

/** The methods and paths that lead to guarded handlers, so that the filter can leave all other requests untouched. */
public final class GuardedRoutes {

    private final HandlerTerms handlers;
    private final List<RequestMappingInfo> annotated = new CopyOnWriteArrayList<>();

    /** What each of their patterns starts with, in lower case. */
    private final Set<String> literals = new CopyOnWriteArraySet<>();

    private final Map<Guard, Set<Route>> byGuard = new ConcurrentHashMap<>();

    /** By the routes' names. */
    private final Map<String, HttpCall.Terms> guardedByRule = new ConcurrentHashMap<>();

    private final Set<PathRule> rulesInUse = ConcurrentHashMap.newKeySet();

    /** Rules are written with the dispatcher's own path, and mappings without it. */
    private final String dispatcherPath;

    public GuardedRoutes(HandlerTerms handlers, Environment environment) {
        this.handlers = handlers;
        this.dispatcherPath =
                environment.getProperty("spring.mvc.servlet.path", "").replaceFirst("/?\\*?$", "");
    }

    Set<Route> of(Guard guard) {
        return byGuard.getOrDefault(guard, Set.of());
    }

    HttpCall.@Nullable Terms termsOfRule(Route route) {
        return guardedByRule.get(route.name());
    }

    /** Called when all mappings have been added. */
    public void requireEveryRuleInUse() {
        for (PathRule rule : handlers.rules()) {
            if (!rulesInUse.contains(rule)) {
                throw new IdempotencySetupException(
                        "The rule for " + rule.methods() + " " + rule.paths()
                                + " in idem.http.rules matches no handler of a" + " controller, so it guards nothing.",
                        "Correct its paths, which leave out the context path, or its methods. Or remove it.");
            }
        }
    }

    /** Notes the guarded mappings, and stops the start at one that cannot work. */
    public void add(Map<RequestMappingInfo, HandlerMethod> mappings) {
        Map<String, HandlerMethod> unnamed = new HashMap<>();
        mappings.forEach((mapping, handler) -> {
            Guard guard = handlers.guardOf(handler);
            if (guard != null && !guard.byRule) {
                annotated.add(mapping);
                mapping.getPatternValues()
                        .forEach(pattern -> literals.add(
                                mapping.getPathPatternsCondition() == null
                                        ? ""
                                        : pattern.replaceFirst("/?([^\\w/-].*)?$", "")
                                                .toLowerCase(Locale.ROOT)));
            }
            for (RequestMethod method : methodsOf(mapping)) {
                for (String path : mapping.getPatternValues()) {
                    Route route = new Route(method.name(), path);
                    add(route, handler, guard);
                    if (guard != null
                            && !guard.takesClientKey()
                            && guard.annotation.name().isBlank()
                            && (method != RequestMethod.HEAD
                                    || mapping.getMethodsCondition()
                                            .getMethods()
                                            .contains(method))) {
                        claimName(unnamed, route.name(), handler);
                    }
                }
            }
        });
    }

    /** Spring answers HEAD with a handler for GET, and OPTIONS and TRACE by itself. */
    private static Set<RequestMethod> methodsOf(RequestMappingInfo mapping) {
        Set<RequestMethod> methods = EnumSet.noneOf(RequestMethod.class);
        methods.addAll(mapping.getMethodsCondition().getMethods());
        if (methods.contains(RequestMethod.GET)) {
            methods.add(RequestMethod.HEAD);
        }
        return methods.isEmpty()
                ? EnumSet.complementOf(EnumSet.of(RequestMethod.OPTIONS, RequestMethod.TRACE))
                : methods;
    }

    private void add(Route route, HandlerMethod handler, @Nullable Guard guard) {
        String path = dispatcherPath + route.pattern();
        // Throws if a rule matches a handler that cannot be guarded.
        HttpCall.Terms terms = handlers.of(handler, guard, route.method(), path);
        if (guard == null) {
            return;
        }
        List<PathRule> rules = handlers.rules().stream()
                .filter(rule -> rule.overlaps(route.method(), path))
                .toList();
        rulesInUse.addAll(rules);
        if (!guard.byRule || !rules.isEmpty()) {
            byGuard.computeIfAbsent(guard, key -> new CopyOnWriteArraySet<>()).add(route);
        }
        if (guard.byRule && terms != null) {
            guardedByRule.put(route.name(), terms);
        }
    }

    /** A capture and a refund that differ only in a header would share their payment's key, and one would not run. */
    private static void claimName(Map<String, HandlerMethod> taken, String name, HandlerMethod handler) {
        HandlerMethod other = taken.putIfAbsent(name, handler);
        if (other != null && !other.equals(handler)) {
            throw new IdempotencySetupException(
                    other + " and " + handler + " are both the operation '" + name + "', so they would share keys.",
                    "Give each a name in @Idempotent: two names if they do different things, else the same one.");
        }
    }

    boolean mayLeadToGuardedHandler(HttpServletRequest request) {
        if (handlers.rules().stream()
                .anyMatch(rule -> rule.matches(
                        request.getMethod(), UrlPathHelper.rawPathInstance.getPathWithinApplication(request)))) {
            return true;
        }
        return !lacksEveryLiteral(request)
                && annotated.stream().anyMatch(mapping -> methodFits(mapping, request))
                && pathFits(request);
    }

    /** Spares most unguarded requests the parsing of their path. An escape or a parameter may hide a literal. */
    private boolean lacksEveryLiteral(HttpServletRequest request) {
        String uri = request.getRequestURI().toLowerCase(Locale.ROOT);
        for (String literal : literals) {
            if (uri.contains(literal)) {
                return false;
            }
        }
        return request.getDispatcherType() == DispatcherType.REQUEST && uri.indexOf('%') < 0 && uri.indexOf(';') < 0;
    }

    private static boolean methodFits(RequestMappingInfo mapping, HttpServletRequest request) {
        return mapping.getMethodsCondition().getMatchingCondition(request) != null;
    }

    /** Asks the mappings' own conditions, which read the path from attributes that the dispatcher has yet to set. */
    private boolean pathFits(HttpServletRequest request) {
        Object parsed = request.getAttribute(ServletRequestPathUtils.PATH_ATTRIBUTE);
        Object text = request.getAttribute(UrlPathHelper.PATH_ATTRIBUTE);
        boolean byText = annotated.get(0).getPathPatternsCondition() == null;
        try {
            ServletRequestPathUtils.parseAndCache(request);
            if (byText) {
                UrlPathHelper.defaultInstance.resolveAndCacheLookupPath(request);
            }
            return annotated.stream()
                    .anyMatch(mapping -> methodFits(mapping, request)
                            && mapping.getActivePatternsCondition().getMatchingCondition(request) != null);
        } catch (IllegalArgumentException malformed) {
            // What to answer is the dispatcher's business.
            return true;
        } finally {
            request.setAttribute(ServletRequestPathUtils.PATH_ATTRIBUTE, parsed);
            if (byText) {
                request.setAttribute(UrlPathHelper.PATH_ATTRIBUTE, text);
            }
        }
    }
}
