package io.idem.autoconfigure;

import io.idem.IdempotencyFinishContext;
import io.idem.IdempotencySetupException;
import io.idem.IdempotencyTenantResolver;
import io.idem.internal.aop.FinishableMethods;
import io.idem.internal.config.Durations;
import io.idem.internal.config.Operations;
import io.idem.internal.finish.Finisher;
import io.idem.internal.finish.FinisherThreads;
import io.idem.internal.key.Identities;
import io.idem.internal.observation.Reporter;
import io.idem.internal.operator.Repairs;
import io.idem.internal.rules.FinishRule;
import io.idem.internal.store.ChosenStores;
import io.idem.spi.SearchableStore;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Starts the finisher if a method has {@code finishAfter}, and stops it first of all at shutdown. */
final class FinisherLifecycle implements SmartLifecycle, Finisher.Source {

    private static final Duration SHORTEST_PERIOD = Duration.ofMillis(100);
    private static final Duration LONGEST_PERIOD = Duration.ofSeconds(5);

    private static final List<String> ROUTERS = List.of(
            "org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource",
            "com.baomidou.dynamic.datasource.DynamicRoutingDataSource",
            "org.springframework.r2dbc.connection.lookup.AbstractRoutingConnectionFactory");

    private final ApplicationContext context;
    private final IdemProperties properties;
    private final FinishRule rule;

    private volatile @Nullable Finisher finisher;
    private volatile @Nullable FinisherThreads threads;

    FinisherLifecycle(ApplicationContext context, IdemProperties properties) {
        IdemProperties.Finish finish = properties.finish();
        this.context = context;
        this.properties = properties;
        this.rule = new FinishRule(Durations.positive("idem.finish.give-up-after", finish.giveUpAfter()));
        if (finish.concurrency() < 1 || finish.maxPerSecond() < 1) {
            throw new IdempotencySetupException(
                    "idem.finish.concurrency and idem.finish.max-per-second must be 1 or more.",
                    "To keep the finisher off on this node, set idem.finish.enabled=false.");
        }
    }

    @Override
    public void start() {
        FinishableMethods methods = new FinishableMethods(context);
        Duration pause = methods.shortestPause();
        if (pause == null) {
            return;
        }
        Finisher made = finisherOf(methods);
        requireContextIfNeeded(made);
        finisher = made;
        IdemProperties.Finish finish = properties.finish();
        if (finish.enabled()) {
            Duration period = Collections.max(
                    List.of(SHORTEST_PERIOD, Collections.min(List.of(pause.dividedBy(4), LONGEST_PERIOD))));
            FinisherThreads started = new FinisherThreads(
                    made, new FinisherThreads.Pace(period, finish.concurrency(), finish.maxPerSecond()));
            threads = started;
            started.start();
        }
    }

    private Finisher finisherOf(FinishableMethods methods) {
        if (!(context.getBean(ChosenStores.class).truth() instanceof SearchableStore store)) {
            throw new IdempotencySetupException(
                    "A method has finishAfter, and the application's IdempotencyStore cannot list open calls.",
                    "Let the store implement SearchableStore.");
        }
        return new Finisher(
                store,
                context.getBean(Identities.class).namespace(),
                methods,
                rule,
                new Repairs(
                        Settings.lease(properties),
                        context.getBean(Operations.class).retention()),
                context.getBean(Reporter.class));
    }

    /** Without the bean, a retry would run for no tenant, and could book in another tenant's database. */
    private void requireContextIfNeeded(Finisher made) {
        boolean hasTenants = has(IdempotencyTenantResolver.class)
                || StringUtils.hasText(properties.tenant().header());
        boolean isRouted = made.stores().stream()
                        .anyMatch(store -> !ChosenStores.routeOf(store).isEmpty())
                || routerTypes().anyMatch(this::has);
        if ((hasTenants || isRouted) && !has(IdempotencyFinishContext.class)) {
            throw new IdempotencySetupException(
                    "A method has finishAfter, and the application has "
                            + (hasTenants ? "tenants" : "a routing data source")
                            + ". The finisher has no HTTP request, so nothing would tell its retry whom it works for.",
                    "Add an IdempotencyFinishContext bean that sets the call's tenant on the thread, and then runs the retry.");
        }
    }

    private Stream<Class<?>> routerTypes() {
        return ROUTERS.stream()
                .filter(name -> ClassUtils.isPresent(name, context.getClassLoader()))
                .map(name -> ClassUtils.resolveClassName(name, context.getClassLoader()));
    }

    private boolean has(Class<?> type) {
        return context.getBeanNamesForType(type).length > 0;
    }

    @Override
    public @Nullable Finisher finisher() {
        return finisher;
    }

    @Override
    public void stop() {
        FinisherThreads running = threads;
        threads = null;
        if (running != null) {
            running.stop();
        }
    }

    @Override
    public boolean isRunning() {
        return threads != null;
    }
}
