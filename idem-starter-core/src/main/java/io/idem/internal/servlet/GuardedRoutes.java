package io.idem.internal.servlet;

import io.idem.IdempotencySetupException;
import io.idem.internal.aop.Guard;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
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

    public GuardedRoutes(HandlerTerms handlers) {
        this.handlers = handlers;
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
            Set<RequestMethod> methods = mapping.getMethodsCondition().getMethods();
            for (RequestMethod method : methods.isEmpty() ? Set.of(RequestMethod.values()) : methods) {
                for (String path : mapping.getPatternValues()) {
                    // Throws if a rule matches a handler that cannot be guarded.
                    handlers.of(handler, guard, method.name(), path);
                    if (guard != null
                            && !guard.takesClientKey()
                            && guard.annotation.name().isBlank()) {
                        claimName(unnamed, Routes.of(method.name(), path), handler);
                    }
                }
            }
        });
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
