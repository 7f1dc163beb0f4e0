package io.idem.autoconfigure;

import io.idem.Idempotency;
import io.idem.IdempotencyRecords;
import io.idem.IdempotencyTokens;
import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.ReactiveIdempotency;
import io.idem.internal.codec.Encryption;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.config.BeanClasses;
import io.idem.internal.key.Identities;
import io.idem.internal.lambda.ReactiveSteps;
import io.idem.internal.lambda.Unguarded;
import io.idem.internal.observation.Reporter;
import io.idem.internal.operator.Calls;
import io.idem.internal.operator.Changes;
import io.idem.internal.operator.Records;
import io.idem.internal.operator.Repairs;
import io.idem.internal.operator.ResultCheck;
import io.idem.internal.operator.ResultTypes;
import io.idem.internal.rules.RerunWindow;
import io.idem.internal.servlet.TokenEndpoint;
import io.idem.internal.store.ChosenStores;
import io.idem.internal.store.MemoryStore;
import io.idem.internal.webflux.ReactiveTokenEndpoint;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.servlet.DispatcherServlet;

/** With {@code idem.enabled=false}, code that uses idem's beans still starts, and every call just runs. */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "idem.enabled", havingValue = false)
public final class DisabledAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    Idempotency idempotency() {
        LoggerFactory.getLogger(getClass()).warn("idem.enabled is false: repeated requests will run again");
        return new Unguarded();
    }

    @Bean
    @ConditionalOnMissingBean
    IdempotencyTokens idemTokens() {
        return name -> UUID.randomUUID().toString();
    }

    @Bean
    @ConditionalOnMissingBean
    IdempotencyRecords idempotencyRecords() {
        ChosenStores empty = new ChosenStores(new MemoryStore(), null);
        Calls none = new Calls(
                empty, new Identities(""), new RerunWindow(Duration.ZERO), new Repairs(Duration.ZERO, Duration.ZERO));
        ResultCheck results = new ResultCheck(none, new ResultTypes(), new StoredValues(null, 0, List.of()), null);
        return new Records(new Changes(none, results, new Encryption(null), new Reporter(event -> {})));
    }

    /** Pages still ask for tokens, and would not submit their forms without one. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(DispatcherServlet.class)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnBooleanProperty(name = "idem.enabled", havingValue = false)
    @EnableConfigurationProperties(IdemProperties.class)
    static class Web {
        @Bean
        SmartInitializingSingleton idemMappings(
                IdemProperties properties, ApplicationContext context, IdempotencyTokens tokens) {
            return WebConfiguration.withMappings(
                    context,
                    mappings -> TokenEndpoint.register(
                            mappings,
                            properties.token().path(),
                            tokenOperations(context),
                            tokens,
                            name -> Duration.ofDays(1)));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = "reactor.core.publisher.Mono")
    @ConditionalOnBooleanProperty(name = "idem.enabled", havingValue = false)
    static class Reactor {

        @Bean
        @ConditionalOnMissingBean
        ReactiveIdempotency reactiveIdempotency() {
            return new ReactiveSteps.Off();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(DispatcherHandler.class)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    @ConditionalOnBooleanProperty(name = "idem.enabled", havingValue = false)
    @EnableConfigurationProperties(IdemProperties.class)
    static class WebFlux {

        @Bean
        SmartInitializingSingleton idemMappings(
                IdemProperties properties, ApplicationContext context, ReactiveIdempotency tokens) {
            return WebFluxConfiguration.withMappings(
                    context,
                    mappings -> new ReactiveTokenEndpoint(tokenOperations(context), tokens, name -> Duration.ofDays(1))
                            .registerIn(mappings, properties.token().path()));
        }
    }

    private static Set<String> tokenOperations(ApplicationContext context) {
        return Stream.of(context.getBeanDefinitionNames())
                .flatMap(name -> Stream.ofNullable(context.getType(name, false)))
                .flatMap(type -> BeanClasses.methodsOf(type).stream())
                .flatMap(method ->
                        Stream.ofNullable(AnnotatedElementUtils.findMergedAnnotation(method, Idempotent.class)))
                .filter(annotation -> annotation.source() == KeySource.TOKEN)
                .map(annotation -> annotation.name().strip())
                .collect(Collectors.toSet());
    }
}
