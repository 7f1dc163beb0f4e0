package io.idem.internal.catalog;

import io.idem.Idempotent;
import io.idem.internal.aop.Guard;
import io.idem.internal.aop.Guards;
import io.idem.internal.codec.Futures;
import io.idem.internal.http.GuardedRoutes;
import io.idem.internal.operator.ResultTypes;
import io.idem.internal.store.ChosenStores;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.ResolvableType;
import org.springframework.http.HttpEntity;
import org.springframework.util.ClassUtils;

/** This node's guarded operations. It is filled when all beans and routes are known, and then logs a summary. */
public final class Catalog implements ApplicationListener<ContextRefreshedEvent> {

    private static final Logger log = LoggerFactory.getLogger(Catalog.class);
    private static final int MOST_NAMES_IN_A_LINE = 10;

    private final ApplicationContext context;
    private final String usualHeader;

    private volatile List<GuardedOperation> declared = List.of();
    private volatile Promise ofLambdas = Promise.AS_ITS_CALLER;

    public Catalog(ApplicationContext context, String usualHeader) {
        this.context = context;
        this.usualHeader = usualHeader;
    }

    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {
        if (event.getApplicationContext() == context) {
            Promises promises =
                    new Promises(context, context.getBean(ChosenStores.class).truth());
            ofLambdas = promises.ofLambda();
            declared = Stream.concat(services(promises), routes(promises))
                    .distinct()
                    .sorted(Comparator.comparing(GuardedOperation::name).thenComparing(GuardedOperation::method))
                    .toList();
            logSummary();
        }
    }

    /** The declared operations, and then those of these names that only their first call has made known. */
    public List<GuardedOperation> with(Set<String> called) {
        Set<String> undeclared = new TreeSet<>(called);
        declared.forEach(operation -> undeclared.remove(operation.name()));
        return Stream.concat(
                        declared.stream(),
                        undeclared.stream()
                                .map(name -> new GuardedOperation(
                                        name, "", "given by a lambda's caller, or by a path rule", ofLambdas, "")))
                .toList();
    }

    private Stream<GuardedOperation> services(Promises promises) {
        return context.getBean(Guards.class)
                .all()
                .filter(guard -> !guard.handler)
                .map(guard -> operation(
                        guard.annotation.name().strip(),
                        guard.signature.beanClass(),
                        guard.signature.method(),
                        guard,
                        usualHeader,
                        promises));
    }

    private Stream<GuardedOperation> routes(Promises promises) {
        return context.getBeanProvider(GuardedRoutes.class).stream()
                .flatMap(routes -> routes.all().stream())
                .map(route -> operation(
                        route.operation(),
                        route.handler().getBeanType(),
                        route.handler().getMethod(),
                        route.guard(),
                        route.terms().header(),
                        promises));
    }

    private GuardedOperation operation(
            String name, Class<?> beanClass, Method method, @Nullable Guard guard, String header, Promises promises) {
        if (guard != null) {
            context.getBean(ResultTypes.class).add(name, resultTypeOf(guard));
        }
        return new GuardedOperation(
                name,
                ClassUtils.getUserClass(beanClass).getSimpleName() + "." + method.getName(),
                keySourceOf(guard, header),
                promises.of(guard),
                guard == null ? "" : context.getEnvironment().resolvePlaceholders(guard.annotation.finishAfter()));
    }

    /** An operator settles a handler's call with the body of its {@code ResponseEntity}. */
    private static Type resultTypeOf(Guard guard) {
        Type type = guard.signature.valueType();
        boolean isEntity = guard.handler
                && HttpEntity.class.isAssignableFrom(
                        ResolvableType.forType(type).toClass());
        return isEntity ? Futures.firstArgument(type) : type;
    }

    private static String keySourceOf(@Nullable Guard guard, String header) {
        if (guard == null || guard.byRule) {
            return "the header " + header + ", by a path rule";
        }
        Idempotent annotation = guard.annotation;
        if (!annotation.key().isBlank()) {
            return "the business key " + annotation.key();
        }
        return switch (annotation.source()) {
            case HEADER -> "the header " + header + (annotation.required() ? "" : ", which is optional");
            case TOKEN -> "a one-time token";
            case CONTENT -> "the request's content";
        };
    }

    /** The place of the annotation chooses the promise, and a developer should not have to guess which one it has chosen. */
    private void logSummary() {
        for (Promise promise : Promise.values()) {
            List<String> names = declared.stream()
                    .filter(operation -> operation.promise() == promise)
                    .map(GuardedOperation::name)
                    .distinct()
                    .toList();
            if (!names.isEmpty()) {
                int shown = Math.min(names.size(), MOST_NAMES_IN_A_LINE);
                log.info(
                        "Guarded as {}: {}{}. Each is {} because {}.",
                        promise.word(),
                        String.join(", ", names.subList(0, shown)),
                        shown < names.size() ? " and " + (names.size() - shown) + " more" : "",
                        promise.word(),
                        promise.reason);
            }
        }
    }
}
