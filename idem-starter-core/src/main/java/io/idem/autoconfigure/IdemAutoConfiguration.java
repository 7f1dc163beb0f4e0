package io.idem.autoconfigure;

import io.idem.Idempotency;
import io.idem.IdempotencyCallerResolver;
import io.idem.IdempotencyEncryptionKeys;
import io.idem.IdempotencyException.CallerUnknown;
import io.idem.IdempotencySetupException;
import io.idem.IdempotencyTenantResolver;
import io.idem.codec.ResultCodec;
import io.idem.internal.aop.GuardedCalls;
import io.idem.internal.aop.Guards;
import io.idem.internal.codec.Encryption;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.config.Durations;
import io.idem.internal.config.Operations;
import io.idem.internal.effect.CallStack;
import io.idem.internal.engine.Engine;
import io.idem.internal.hold.Locks;
import io.idem.internal.hold.Upkeep;
import io.idem.internal.key.BlockingUnderWebFlux;
import io.idem.internal.key.Callers;
import io.idem.internal.key.Identities;
import io.idem.internal.key.RequestFacts;
import io.idem.internal.lambda.Lambdas;
import io.idem.internal.observation.Reporter;
import io.idem.internal.observation.StoreTimings;
import io.idem.internal.operator.ResultTypes;
import io.idem.internal.rules.RerunWindow;
import io.idem.internal.step.StepHook;
import io.idem.internal.step.StepRunner;
import io.idem.internal.store.Backlog;
import io.idem.internal.store.ChosenStores;
import io.idem.internal.store.MemoryStore;
import io.idem.internal.store.RecordCache;
import io.idem.internal.store.StoreViews;
import io.idem.internal.store.TableStore;
import io.idem.internal.token.Tokens;
import io.idem.spi.IdempotencyStore;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** Wires the engine to whichever stores the starters have found. */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "idem.enabled", matchIfMissing = true)
@EnableConfigurationProperties(IdemProperties.class)
@Import({
    AdviceConfiguration.class,
    HttpConfiguration.class,
    WebConfiguration.class,
    WebFluxConfiguration.class,
    // After those, whose routes it goes by.
    ReactorConfiguration.class,
    ObservationConfiguration.class,
    OperatorConfiguration.class,
    Backlog.class,
    Engine.class,
    StepHook.class,
    StepRunner.class,
    GuardedCalls.class,
    FinisherLifecycle.class
})
public final class IdemAutoConfiguration {

    @Bean
    @Lazy(false)
    @ConditionalOnMissingBean
    ChosenStores idemStores(
            IdemProperties properties,
            ObjectProvider<IdempotencyStore> stores,
            ObjectProvider<StoreTimings> metrics,
            CallStack calls) {
        if (properties.memory().enabled()) {
            return new ChosenStores(new MemoryStore(), null);
        }
        StoreTimings timings = metrics.getIfAvailable();
        IdempotencyStore truth = null;
        RecordCache redis = null;
        for (IdempotencyStore store : stores) {
            if (store instanceof RecordCache cache) {
                redis = timings == null ? cache : timings.timed(RecordCache.class, cache, "redis");
            } else if (truth == null) {
                String name = store instanceof TableStore ? "table" : "custom";
                truth = timings == null ? store : timings.timed(IdempotencyStore.class, store, name);
            } else {
                throw new IdempotencySetupException("The application has several IdempotencyStore beans.", "Keep one.");
            }
        }
        if (truth != null) {
            // What the store itself writes is no effect of the call.
            StoreViews.Around unwatched = (store, method, arguments) ->
                    calls.runHarmless(() -> AopUtils.invokeJoinpointUsingReflection(store, method, arguments));
            return new ChosenStores(StoreViews.of(IdempotencyStore.class, truth, unwatched), redis);
        }
        if (redis != null) {
            return new ChosenStores(redis, null);
        }
        throw new IdempotencySetupException(
                "idem has no store for its records.",
                "Add idem-starter-jdbc and a DataSource, idem-starter-r2dbc and a ConnectionFactory, or idem-starter-redis and a"
                        + " RedisConnectionFactory, and leave that starter enabled. In a test, set idem.memory.enabled=true.");
    }

    @Bean
    @ConditionalOnMissingBean
    Identities idemIdentities(
            IdemProperties properties,
            Environment environment,
            ObjectProvider<IdempotencyTenantResolver> resolver,
            ObjectProvider<RequestFacts.Source> requests) {
        return new Identities(
                Objects.requireNonNullElse(
                        properties.namespace(), environment.getProperty("spring.application.name", "")),
                resolver.getIfAvailable(() -> byHeader(properties.tenant().header(), requests.getIfAvailable())));
    }

    private static IdempotencyTenantResolver byHeader(@Nullable String header, RequestFacts.@Nullable Source requests) {
        if (!StringUtils.hasText(header) || requests == null) {
            return () -> null;
        }
        return () -> {
            RequestFacts request = requests.current();
            // A gateway may add the header to a client's. The application's filters would then have checked only one.
            Set<String> names = Set.copyOf(
                    List.of(StringUtils.tokenizeToStringArray(request == null ? null : request.header(header), ",")));
            if (names.size() > 1) {
                throw new CallerUnknown("tenants");
            }
            return names.stream().findFirst().orElse(null);
        };
    }

    @Bean
    @ConditionalOnMissingBean
    Encryption idemEncryption(IdemProperties properties, ObjectProvider<IdempotencyEncryptionKeys> bean) {
        IdempotencyEncryptionKeys keys = bean.getIfAvailable();
        return new Encryption(keys != null ? keys : Settings.keys(properties));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "org.springframework.graphql.execution.DataFetcherExceptionResolver")
    @Import(GraphQlRefusals.class)
    static class GraphQl {}

    @Bean
    @ConditionalOnMissingBean
    Callers idemCallers(
            IdemProperties properties,
            ObjectProvider<IdempotencyCallerResolver> resolver,
            ObjectProvider<RequestFacts.Source> requests) {
        return new Callers(
                resolver.getIfAvailable(), properties.caller().header(), requests.getIfAvailable(() -> () -> null));
    }

    @Bean
    @ConditionalOnMissingBean
    StoredValues idemValues(IdemProperties properties, ObjectProvider<ResultCodec> codec, BeanFactory beans) {
        return new StoredValues(
                codec.getIfAvailable(),
                Settings.size("idem.max-result-size", properties.maxResultSize()),
                AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of());
    }

    @Bean
    @ConditionalOnMissingBean
    Operations idemOperations(IdemProperties properties) {
        return new Operations(
                Durations.positive("idem.retention", properties.retention()),
                Durations.positive("idem.content-window", properties.contentWindow()),
                new RerunWindow(Durations.positive(
                        "idem.steps.rerun-window", properties.steps().rerunWindow())),
                Settings.byOperation(properties, "retention", IdemProperties.Operation::retention, Durations::positive),
                Settings.byOperation(properties, "wait-for", IdemProperties.Operation::waitFor, Durations::pause));
    }

    @Bean
    @ConditionalOnMissingBean
    Upkeep idemUpkeep(IdemProperties properties, Backlog backlog) {
        return new Upkeep(Settings.lease(properties), backlog);
    }

    @Bean
    @ConditionalOnMissingBean
    Locks idemLocks(IdemProperties properties, Identities identities, Upkeep upkeep, Reporter reporter) {
        return new Locks(identities, Durations.pause("idem.lock-wait", properties.lockWait()), upkeep, reporter);
    }

    @Bean
    @ConditionalOnMissingBean
    Tokens idemTokens(
            IdemProperties properties, ChosenStores stores, Identities identities, Callers callers, Guards guards) {
        IdemProperties.Token token = properties.token();
        Duration usualTtl = Durations.positive("idem.token.ttl", token.ttl());
        Map<String, Duration> ttls =
                Settings.byOperation(properties, "token-ttl", IdemProperties.Operation::tokenTtl, Durations::positive);
        return new Tokens(
                stores.truth(),
                identities,
                callers,
                new Tokens.Settings(
                        guards.tokenOperations()::contains,
                        name -> ttls.getOrDefault(name, usualTtl),
                        token.bindAddress(),
                        token.maxPerMinute()));
    }

    @Bean
    @ConditionalOnMissingBean
    BlockingUnderWebFlux idemBlockingUnderWebFlux(
            IdemProperties properties, Guards guards, Optional<IdempotencyTenantResolver> tenants) {
        return new BlockingUnderWebFlux(
                guards.isUnderWebFlux(),
                tenants.isPresent() || StringUtils.hasText(properties.tenant().header()));
    }

    @Bean
    @ConditionalOnMissingBean
    Idempotency idempotency(
            Engine engine,
            StepRunner steps,
            Identities identities,
            Callers callers,
            StoredValues values,
            BlockingUnderWebFlux blind,
            ResultTypes resultTypes) {
        return new Lambdas(engine, steps, identities, callers, values, blind, resultTypes);
    }
}
