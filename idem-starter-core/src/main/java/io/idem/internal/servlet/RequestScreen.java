package io.idem.internal.servlet;

import io.idem.internal.aop.Guard;
import io.idem.internal.http.GuardedRoutes;
import io.idem.internal.http.HandlerTerms;
import io.idem.internal.http.Route;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CopyOnWriteArraySet;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.mvc.method.RequestMappingInfo;
import org.springframework.web.util.ServletRequestPathUtils;
import org.springframework.web.util.UrlPathHelper;

/** Picks out the requests that may lead to a guarded handler, so that the filter can leave all others untouched. */
public final class RequestScreen {

    private final HandlerTerms handlers;
    private final List<RequestMappingInfo> annotated = new CopyOnWriteArrayList<>();

    /** The literal text with which each annotated mapping's pattern starts, in lower case. */
    private final Set<String> literals = new CopyOnWriteArraySet<>();

    /** The routes whose pattern is a plain path. A request for such a route needs no pattern matching. */
    private final Set<Route> plain = ConcurrentHashMap.newKeySet();

    private final GuardedRoutes routes;

    public RequestScreen(HandlerTerms handlers, GuardedRoutes routes) {
        this.handlers = handlers;
        this.routes = routes;
    }

    public void add(RequestMappingInfo mapping, HandlerMethod handler) {
        Guard guard = handlers.guardOf(handler);
        if (guard != null && !guard.byRule) {
            annotated.add(mapping);
            for (RequestMethod method : mapping.getMethodsCondition().getMethods()) {
                mapping.getDirectPaths().forEach(path -> plain.add(new Route(method.name(), path)));
            }
            mapping.getPatternValues()
                    .forEach(pattern -> literals.add(
                            mapping.getPathPatternsCondition() == null
                                    ? ""
                                    : pattern.replaceFirst("/?([^\\w/-].*)?$", "")
                                            .toLowerCase(Locale.ROOT)));
        }
        routes.add(mapping.getMethodsCondition().getMethods(), mapping.getPatternValues(), handler);
    }

    boolean mayLeadToGuardedHandler(HttpServletRequest request) {
        if (!handlers.rules().isEmpty()
                && handlers.ruleFor(
                                request.getMethod(), UrlPathHelper.rawPathInstance.getPathWithinApplication(request))
                        != null) {
            return true;
        }
        if (lacksEveryLiteral(request)) {
            return false;
        }
        return plain.contains(new Route(request.getMethod(), request.getServletPath()))
                || (annotated.stream().anyMatch(mapping -> methodFits(mapping, request)) && pathFits(request));
    }

    /**
     * Spares most unguarded requests the parsing of their path. A path with a percent escape or a path parameter is
     * never ruled out here, because either may hide a literal.
     */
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

    /**
     * Asks the mappings' own conditions. They read the path from request attributes that the dispatcher has not set
     * yet, so this method sets the attributes and restores them afterwards.
     */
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
            // The dispatcher decides how to answer a malformed path.
            return true;
        } finally {
            request.setAttribute(ServletRequestPathUtils.PATH_ATTRIBUTE, parsed);
            if (byText) {
                request.setAttribute(UrlPathHelper.PATH_ATTRIBUTE, text);
            }
        }
    }
}
