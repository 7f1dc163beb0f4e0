package io.idem.autoconfigure;

import io.idem.internal.aop.Guards;
import io.idem.internal.aop.HttpCall;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.config.Durations;
import io.idem.internal.key.RequestFacts;
import io.idem.internal.servlet.Buffers;
import io.idem.internal.servlet.CurrentRequests;
import io.idem.internal.servlet.ExchangeStarter;
import io.idem.internal.servlet.GuardedRoutes;
import io.idem.internal.servlet.HandlerTerms;
import io.idem.internal.servlet.IdempotencyFilter;
import io.idem.internal.servlet.Limits;
import io.idem.internal.servlet.OpenApiDescription;
import io.idem.internal.servlet.PathRule;
import io.idem.internal.servlet.ProblemResolver;
import io.idem.internal.servlet.Renderer;
import io.idem.internal.servlet.RepeatsBeforeBinding;
import io.idem.internal.servlet.ServletFacts;
import io.idem.internal.servlet.TokenEndpoint;
import io.idem.internal.token.Tokens;
import jakarta.servlet.DispatcherType;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.springdoc.core.customizers.GlobalOperationCustomizer;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.web.servlet.DispatcherServlet;
import org.springframework.web.servlet.handler.MappedInterceptor;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerAdapter;
import org.springframework.web.servlet.mvc.method.annotation.RequestMappingHandlerMapping;

/** Spring MVC. No {@code WebMvcConfigurer} is used, since an application that configures MVC itself ignores those. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(DispatcherServlet.class)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
@Import({CurrentRequests.class, GuardedRoutes.class, Renderer.class, ProblemResolver.class, RepeatsBeforeBinding.class})
class WebConfiguration {

    @Bean
    @ConditionalOnMissingBean
    Limits idemLimits(IdemProperties properties) {
        return new Limits(
                Settings.size("idem.http.max-request-size", properties.http().maxRequestSize()),
                Settings.size("idem.max-result-size", properties.maxResultSize()),
                new Buffers(
                        Runtime.getRuntime().maxMemory(),
                        properties.http().maxSpillSize().toBytes()));
    }

    @Bean
    @ConditionalOnMissingBean(name = "idemFilter")
    FilterRegistrationBean<IdempotencyFilter> idemFilter(GuardedRoutes routes, Limits limits) {
        FilterRegistrationBean<IdempotencyFilter> filter =
                new FilterRegistrationBean<>(new IdempotencyFilter(routes, limits));
        filter.setDispatcherTypes(
                DispatcherType.REQUEST, DispatcherType.FORWARD, DispatcherType.ASYNC, DispatcherType.ERROR);
        // Also after the application's filters that have no order.
        filter.setMatchAfter(true);
        return filter;
    }

    @Bean
    @ConditionalOnMissingBean
    RequestFacts.Source idemRequestFacts() {
        return ServletFacts::current;
    }

    @Bean
    @ConditionalOnMissingBean
    HandlerTerms idemHandlerTerms(IdemProperties properties, Guards guards) {
        List<PathRule> rules = properties.http().rules().stream()
                .map(rule -> pathRule(rule, properties.header()))
                .toList();
        return new HandlerTerms(guards, properties.header(), rules);
    }

    private static PathRule pathRule(IdemProperties.Rule rule, String usualHeader) {
        if (rule.paths().isEmpty()) {
            throw Settings.invalid("A rule in idem.http.rules has no paths");
        }
        return PathRule.of(
                rule.paths(),
                rule.exclude(),
                rule.methods(),
                new HttpCall.Terms(
                        Objects.requireNonNullElse(rule.header(), usualHeader),
                        rule.required(),
                        rule.retention() == null
                                ? null
                                : Durations.positive("retention in idem.http.rules", rule.retention())));
    }

    @Bean
    @ConditionalOnMissingBean(name = "idemExchangeStarter")
    MappedInterceptor idemExchangeStarter(
            HandlerTerms handlers, GuardedRoutes routes, Limits limits, StoredValues values, Renderer renderer) {
        return new MappedInterceptor(null, new ExchangeStarter(handlers, routes, limits, values, renderer));
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass({GlobalOperationCustomizer.class, DispatcherServlet.class})
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class OpenApi {
        @Bean
        @ConditionalOnMissingBean
        OpenApiDescription idemOpenApi(IdemProperties properties, HandlerTerms handlers, GuardedRoutes routes) {
            return new OpenApiDescription(handlers, routes, properties.token().path());
        }
    }

    @Bean
    SmartInitializingSingleton idemMappings(
            IdemProperties properties,
            ApplicationContext context,
            GuardedRoutes routes,
            Tokens tokens,
            Renderer renderer) {
        return withMappings(context, mappings -> {
            // This late, so that the application has made its own changes to the return value handlers.
            context.getBeansOfType(RequestMappingHandlerAdapter.class).values().forEach(renderer::installIn);
            context.getBeansOfType(RequestMappingHandlerMapping.class)
                    .values()
                    .forEach(each -> routes.add(each.getHandlerMethods()));
            // A test's slice has only some of the controllers.
            if (!properties.memory().enabled()) {
                routes.requireEveryRuleInUse();
            }
            TokenEndpoint.register(
                    mappings,
                    properties.token().path(),
                    context.getBean(Guards.class).tokenOperations(),
                    tokens,
                    tokens::ttl);
        });
    }

    /** Runs the step once the application's handlers are known. */
    static SmartInitializingSingleton withMappings(
            ApplicationContext context, Consumer<RequestMappingHandlerMapping> step) {
        String name = "requestMappingHandlerMapping";
        return () -> {
            if (context.containsBean(name)) {
                step.accept(context.getBean(name, RequestMappingHandlerMapping.class));
            }
        };
    }
}
