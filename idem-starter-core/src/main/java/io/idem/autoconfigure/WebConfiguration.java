package io.idem.autoconfigure;

import io.idem.internal.aop.Guards;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.http.GuardedRoutes;
import io.idem.internal.http.HandlerTerms;
import io.idem.internal.http.Limits;
import io.idem.internal.key.RequestFacts;
import io.idem.internal.servlet.CurrentRequests;
import io.idem.internal.servlet.ExchangeStarter;
import io.idem.internal.servlet.IdempotencyFilter;
import io.idem.internal.servlet.ProblemResolver;
import io.idem.internal.servlet.Renderer;
import io.idem.internal.servlet.RepeatsBeforeBinding;
import io.idem.internal.servlet.RequestScreen;
import io.idem.internal.servlet.ServletFacts;
import io.idem.internal.servlet.TokenEndpoint;
import io.idem.internal.token.Tokens;
import jakarta.servlet.DispatcherType;
import java.util.function.Consumer;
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
@Import({CurrentRequests.class, RequestScreen.class, Renderer.class, ProblemResolver.class, RepeatsBeforeBinding.class})
class WebConfiguration {

    @Bean
    @ConditionalOnMissingBean(name = "idemFilter")
    FilterRegistrationBean<IdempotencyFilter> idemFilter(RequestScreen routes, Limits limits) {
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
    @ConditionalOnMissingBean(name = "idemExchangeStarter")
    MappedInterceptor idemExchangeStarter(
            HandlerTerms handlers, GuardedRoutes routes, Limits limits, StoredValues values, Renderer renderer) {
        return new MappedInterceptor(null, new ExchangeStarter(handlers, routes, limits, values, renderer));
    }

    @Bean
    SmartInitializingSingleton idemMappings(
            IdemProperties properties,
            ApplicationContext context,
            GuardedRoutes routes,
            RequestScreen screen,
            Tokens tokens,
            Renderer renderer) {
        return withMappings(context, mappings -> {
            // This late, so that the application has made its own changes to the return value handlers.
            context.getBeansOfType(RequestMappingHandlerAdapter.class).values().forEach(renderer::installIn);
            context.getBeansOfType(RequestMappingHandlerMapping.class)
                    .values()
                    .forEach(each -> each.getHandlerMethods().forEach(screen::add));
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
