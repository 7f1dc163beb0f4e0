package io.idem.internal.watch;

import io.idem.SafeToRepeat;
import io.idem.internal.effect.EffectFrame;
import io.idem.internal.reactive.Workers;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;

/** Watches Spring's HTTP clients that are beans, and those that come from a builder that is one. */
public final class HttpClients implements BeanPostProcessor, SmartInitializingSingleton, DisposableBean {

    private static final String REST_CLIENT = "org.springframework.web.client.DefaultRestClient";
    private static final String WEB_CLIENT = "org.springframework.web.reactive.function.client.DefaultWebClient";
    private static final boolean WEB = Proxies.isPresent(REST_CLIENT);
    private static final boolean WEB_FLUX =
            Proxies.isPresent(WEB_CLIENT) && Proxies.isPresent("reactor.core.publisher.Mono");

    private static final boolean CHAINS =
            WEB_FLUX || Proxies.isPresent("org.springframework.r2dbc.connection.ConnectionHolder");

    private final EffectFrame.Source calls;
    private final BeanFactory beans;
    private final Harmless harmless;

    /** Steps for the end of the start, or null after it. */
    private volatile @Nullable Queue<Runnable> whenStarted = new ConcurrentLinkedQueue<>();

    public HttpClients(EffectFrame.Source calls, Harmless harmless, ConfigurableListableBeanFactory beans) {
        this.calls = calls;
        this.harmless = harmless;
        this.beans = beans;
        if (CHAINS) {
            new Chains(calls).follow();
        }
        if (WEB) {
            watchGroups(
                    beans,
                    "org.springframework.web.client.support.RestClientHttpServiceGroupConfigurer",
                    builder -> factories().watch((RestClient.Builder) builder));
        }
        if (WEB_FLUX) {

            watchGroups(
                    beans,
                    "org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer",
                    builder -> webClients().watch((WebClient.Builder) builder));
        }
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return WEB ? watch(bean) : bean;
    }

    /** By the class's name, which leaves a test's mocks alone, and links no library that is absent. */
    private Object watch(Object object) {
        return switch (object.getClass().getName()) {
            case REST_CLIENT -> watchingResults(factories().watch((RestClient) object));
            case WEB_CLIENT -> watchingResults(webClients().watch((WebClient) object));
            case REST_CLIENT + "Builder", WEB_CLIENT + "Builder" -> watchingResults(object);
            case "org.springframework.boot.web.client.RestTemplateBuilder",
                    "org.springframework.boot.restclient.RestTemplateBuilder" -> customized(object);
            default -> object instanceof RestTemplate ? watchTemplate(object) : object;
        };
    }

    /** What a builder builds is watched last, whatever it has been told since. So is the builder that a client gives. */
    private Object watchingResults(Object target) {
        ProxyFactory proxy = new ProxyFactory(target);
        proxy.addAdvice((MethodInterceptor) call -> {
            Object result = call.proceed();
            return result == null || result == target ? result : watch(result);
        });
        return proxy.getProxy();
    }

    /** Spring reads this class's signatures, those of its lambdas too, so none may name a type of spring-web. */
    private Object watchTemplate(Object bean) {
        RestTemplate template = (RestTemplate) bean;
        if (AopUtils.isAopProxy(template) || template.getRequestFactory() == null) {
            return template;
        }
        factories().watch(template);
        Queue<Runnable> later = whenStarted;
        if (later != null) {
            // A constructor often sets another factory on what it has built.
            later.add(() -> factories().watchFactoryOf((RestTemplate) bean));
        }
        return template;
    }

    /** The builder and its customizer have moved to another package in Spring Boot 4. */
    private Object customized(Object builder) {
        Object customizer = Proxies.implement(
                builder.getClass().getPackageName() + ".RestTemplateCustomizer", arguments -> watch(arguments[0]));
        return Objects.requireNonNull(ReflectionUtils.invokeMethod(
                ClassUtils.getMethod(builder.getClass(), "additionalCustomizers", Collection.class),
                builder,
                List.of(customizer)));
    }

    /** Spring 7 makes the clients of {@code @ImportHttpServices} from builders of its own. */
    private static void watchGroups(
            ConfigurableListableBeanFactory beans, String configurer, Consumer<Object> watchBuilder) {
        if (Proxies.isPresent(configurer)) {
            String api = "org.springframework.web.service.registry.HttpServiceGroupConfigurer$";
            Method forEachClient = ClassUtils.getMethod(
                    Proxies.typeOf(api + "Groups"), "forEachClient", Proxies.typeOf(api + "ClientCallback"));
            Object callback = Proxies.implement(api + "ClientCallback", arguments -> watchBuilder.accept(arguments[1]));
            beans.registerSingleton(
                    "idem" + ClassUtils.getShortName(configurer),
                    Proxies.implement(
                            configurer,
                            arguments -> ReflectionUtils.invokeMethod(forEachClient, arguments[0], callback)));
        }
    }

    /** What a method with {@link SafeToRepeat} returns, made harmless if its work is still to come. */
    @Nullable
    Object harmlessIfDeferred(@Nullable Object returned) {
        return CHAINS
                ? new Chains(calls).harmlessIfDeferred(returned, () -> beans.getBean(Workers.class).trail)
                : returned;
    }

    @Override
    public void afterSingletonsInstantiated() {
        Queue<Runnable> steps = whenStarted;
        whenStarted = null;
        if (steps != null) {
            steps.forEach(Runnable::run);
        }
    }

    @Override
    public void destroy() {
        if (CHAINS) {
            new Chains(calls).stopFollowing();
        }
    }

    private RequestFactories factories() {
        calls.noteThreadBoundWatcher();
        return new RequestFactories(calls, harmless);
    }

    private WebClients webClients() {
        return new WebClients(harmless, beans.getBean(Workers.class));
    }
}
