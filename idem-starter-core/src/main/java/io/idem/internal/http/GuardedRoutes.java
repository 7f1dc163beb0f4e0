package io.idem.internal.http;

import io.idem.IdempotencySetupException;
import io.idem.internal.aop.Guard;
import io.idem.internal.aop.HttpCall;
import io.idem.internal.config.BeanClasses;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArraySet;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.method.HandlerMethod;

/** Collects the routes that lead to guarded handlers. It fails the start-up if a mapping or a rule cannot work. */
public final class GuardedRoutes {

    /**
     * A route whose requests are guarded.
     *
     * @param guard null for a route that is guarded as a whole, without advice on its handler
     */
    public record Guarded(
            String operation,
            HandlerMethod handler,
            @Nullable Guard guard,
            HttpCall.Terms terms) {}

    private final HandlerTerms handlers;
    private final Set<Guarded> guarded = ConcurrentHashMap.newKeySet();
    private final Map<String, HandlerMethod> unnamed = new HashMap<>();
    private final Map<List<Object>, Set<Route>> byHandler = new ConcurrentHashMap<>();

    /** The terms of each route that a rule guards, by the route's name. */
    private final Map<String, HttpCall.Terms> guardedByRule = new ConcurrentHashMap<>();

    private final Set<PathRule> rulesInUse = ConcurrentHashMap.newKeySet();

    /** Rules are written with the dispatcher's own path, and mappings without it. */
    private final String dispatcherPath;

    public GuardedRoutes(HandlerTerms handlers, String dispatcherPath) {
        this.handlers = handlers;
        this.dispatcherPath = dispatcherPath;
    }

    public Set<Route> of(HandlerMethod handler) {
        return byHandler.getOrDefault(keyOf(handler), Set.of());
    }

    public List<Guarded> all() {
        return List.copyOf(guarded);
    }

    private static List<Object> keyOf(HandlerMethod handler) {
        return List.of(handler.getBeanType(), handler.getMethod());
    }

    public HttpCall.@Nullable Terms termsOfRule(Route route) {
        return guardedByRule.get(route.name());
    }

    /** Must be called after all mappings have been added. */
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

    /** Notes one mapping. */
    public void add(Set<RequestMethod> declared, Set<String> patterns, HandlerMethod handler) {
        Guard guard = handlers.guardOf(handler);
        for (RequestMethod method : methodsOf(declared)) {
            for (String path : patterns) {
                Route route = new Route(method.name(), path);
                add(route, handler, guard);
                if (guard != null
                        && !guard.takesClientKey()
                        && guard.annotation.name().isBlank()
                        && (method != RequestMethod.HEAD || declared.contains(method))) {
                    claimName(route.name(), handler);
                }
            }
        }
    }

    /** Spring answers HEAD with a handler for GET, and OPTIONS and TRACE by itself. */
    private static Set<RequestMethod> methodsOf(Set<RequestMethod> declared) {
        Set<RequestMethod> methods = EnumSet.noneOf(RequestMethod.class);
        methods.addAll(declared);
        if (methods.contains(RequestMethod.GET)) {
            methods.add(RequestMethod.HEAD);
        }
        return methods.isEmpty()
                ? EnumSet.complementOf(EnumSet.of(RequestMethod.OPTIONS, RequestMethod.TRACE))
                : methods;
    }

    private void add(Route route, HandlerMethod handler, @Nullable Guard guard) {
        String path = dispatcherPath + route.pattern();
        // This call throws if a rule matches a handler that cannot be guarded.
        HttpCall.Terms terms = handlers.of(handler, guard, route.method(), path);
        if (guard == null
                && (BeanClasses.belongsToFramework(handler.getBeanType())
                        || !handlers.guards().isGuardedWithoutProxy(handler.getMethod()))) {
            return;
        }
        String operation = guard == null || guard.annotation.name().isBlank()
                ? route.name()
                : guard.annotation.name().strip();
        if (guard != null && guard.finishAfter != null) {
            guard.finishAfter.addRoute(
                    operation, new FinishedRoute(handler, guard, terms == null ? null : terms.unless()));
        }
        boolean byRule = guard == null || guard.byRule;
        List<PathRule> rules = handlers.rules().stream()
                .filter(rule -> rule.overlaps(route.method(), path))
                .toList();
        rulesInUse.addAll(rules);
        if (guard != null && !rules.isEmpty()) {
            guard.noteRule();
        }
        if (!byRule || !rules.isEmpty()) {
            byHandler
                    .computeIfAbsent(keyOf(handler), key -> new CopyOnWriteArraySet<>())
                    .add(route);
            guarded.add(new Guarded(
                    operation,
                    handler,
                    guard,
                    terms != null ? terms : rules.get(0).terms()));
        }
        if (byRule && terms != null) {
            guardedByRule.put(route.name(), terms);
        }
    }

    /**
     * Refuses two handlers with the same default name. For example, a capture and a refund that differ only in a header
     * would share their payment's key, and the second of them would not run.
     */
    private void claimName(String name, HandlerMethod handler) {
        HandlerMethod other = unnamed.putIfAbsent(name, handler);
        if (other != null && !other.equals(handler)) {
            throw new IdempotencySetupException(
                    other + " and " + handler + " are both the operation '" + name + "', so they would share keys.",
                    "Give each method a name in @Idempotent. Use two names if the methods do different things, and the same name if they do the same thing.");
        }
    }
}
