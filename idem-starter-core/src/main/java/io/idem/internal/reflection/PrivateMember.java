package io.idem.internal.reflection;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * The private and protected members of other libraries that the starters use, each with the reason why no public method
 * will do. A library may rename such a member in any release, so {@code PrivateMembersTest} looks for each member on
 * both generations of Spring Boot. Classes are given by name because most of the libraries are optional.
 */
public enum PrivateMember {

    // Spring's HTTP clients. idem must reach the HTTP library behind a client to stop the library from sending a
    // request twice. The public hooks act only while a client is built, and would miss the clients that the application
    // builds itself.

    /** A {@code RestClient} has no getter for the request factory that idem wraps. */
    REST_CLIENT_FACTORY("org.springframework.web.client.DefaultRestClient", "clientRequestFactory"),
    /** The getter of a {@code RestTemplate} hides the real factory behind the template's interceptors. */
    REST_TEMPLATE_FACTORY("org.springframework.http.client.support.HttpAccessor", "requestFactory"),
    /** The real request is made by this factory, after the interceptors have run. */
    INTERCEPTING_REQUEST_FACTORY("org.springframework.http.client.InterceptingClientHttpRequest", "requestFactory"),
    /** A buffering request hides the real request. */
    BUFFERED_REQUEST("org.springframework.http.client.BufferingClientHttpRequestWrapper", "request"),
    /** Only the writing of the body shows that {@code HttpURLConnection} has connected. */
    STREAMING_REQUEST_BODY("org.springframework.http.client.AbstractStreamingClientHttpRequest", "body"),
    /** The request gets a view of Apache's client that sends the request once. */
    APACHE_REQUEST_CLIENT("org.springframework.http.client.HttpComponentsClientHttpRequest", "httpClient"),
    /** The request gets a view of the JDK's client that reports redirects. */
    JDK_REQUEST_CLIENT("org.springframework.http.client.JdkClientHttpRequest", "httpClient"),
    /** The request gets a view of Reactor Netty's client that sends the request once. */
    REACTOR_REQUEST_CLIENT("org.springframework.http.client.ReactorClientHttpRequest", "httpClient"),
    /** Jetty reports connections and redirects to the listeners of its own request object. */
    JETTY_REQUEST("org.springframework.http.client.JettyClientHttpRequest", "request"),
    /** The exchange function leads to a {@code WebClient}'s connector. */
    WEB_CLIENT_EXCHANGE("org.springframework.web.reactive.function.client.DefaultWebClient", "exchangeFunction"),
    /** A {@code WebClient} has no getter for the connector that idem wraps. */
    EXCHANGE_CONNECTOR(
            "org.springframework.web.reactive.function.client.ExchangeFunctions$DefaultExchangeFunction", "connector"),
    /** A copy of the connector gets a view of the JDK's client that reports redirects. */
    JDK_CONNECTOR_CLIENT("org.springframework.http.client.reactive.JdkClientHttpConnector", "httpClient"),
    /** Apache lists the redirects that it has followed in the request's context. */
    APACHE_REQUEST_CONTEXT("org.springframework.http.client.reactive.HttpComponentsClientHttpRequest", "context"),
    /** Only the form's fields show that a request asks for an OAuth 2 token, which is no effect. */
    FORM_DATA("org.springframework.web.reactive.function.BodyInserters$DefaultFormInserter", "data"),

    // Feign's clients, which hide the HTTP library in the same way.

    /** A copy of the load balancer gets a client that reports each try. The getter has no matching setter. */
    FEIGN_BALANCER_CLIENT(
            "org.springframework.cloud.openfeign.loadbalancer.FeignBlockingLoadBalancerClient", "delegate"),
    /** The load balancer that retries has no superclass in common with the plain load balancer. */
    FEIGN_RETRYING_BALANCER_CLIENT(
            "org.springframework.cloud.openfeign.loadbalancer.RetryableFeignBlockingLoadBalancerClient", "delegate"),
    /** A copy of Feign's adapter gets a view of Apache's client that sends the request once. */
    FEIGN_APACHE_CLIENT("feign.hc5.ApacheHttp5Client", "client"),
    /** A copy of Feign's adapter gets a view of OkHttp's client that sends the request once. */
    FEIGN_OKHTTP_CLIENT("feign.okhttp.OkHttpClient", "delegate"),
    /** idem's stand-in for Feign's default client must trust the same certificates. */
    FEIGN_SOCKET_FACTORY("feign.Client$Default", "sslContextFactory"),
    /** idem's stand-in for Feign's default client must accept the same host names. */
    FEIGN_HOSTNAME_VERIFIER("feign.Client$Default", "hostnameVerifier"),

    // Listener containers. idem adds to the application's settings and replaces none, so it must read settings that
    // have a public setter but no public getter.

    /** A factory takes one customizer, so idem's customizer must call the application's. */
    RABBIT_FACTORY_CUSTOMIZER(
            "org.springframework.amqp.rabbit.config.AbstractRabbitListenerContainerFactory", "containerCustomizer"),
    /**
     * A container's {@code getAdviceChain} is protected. The factory's is public, but lacks the advice that a customizer
     * sets, and a container that is a bean has no factory.
     */
    RABBIT_ADVICE_CHAIN("org.springframework.amqp.rabbit.listener.AbstractMessageListenerContainer", "adviceChain"),
    /** The batch size tells whether several messages share one transaction. */
    RABBIT_BATCH_SIZE("org.springframework.amqp.rabbit.listener.SimpleMessageListenerContainer", "batchSize"),
    /** Spring's error handler counts as the application's own if the application has given it a strategy. */
    RABBIT_EXCEPTION_STRATEGY(
            "org.springframework.amqp.rabbit.listener.ConditionalRejectingErrorHandler", "exceptionStrategy"),
    /** A factory takes one customizer, so idem's customizer must call the application's. */
    KAFKA_FACTORY_CUSTOMIZER(
            "org.springframework.kafka.config.AbstractKafkaListenerContainerFactory", "containerCustomizer"),
    /** The tracker holds the settings that tell Spring's default rollback processor from the application's. */
    KAFKA_FAILURE_TRACKER("org.springframework.kafka.listener.FailedRecordProcessor", "failureTracker"),
    /** idem leaves a rollback processor alone if the application has given it a back-off. */
    KAFKA_TRACKER_BACK_OFF("org.springframework.kafka.listener.FailedRecordTracker", "backOff"),
    /** idem leaves a rollback processor alone if the application has given it a recoverer. */
    KAFKA_TRACKER_RECOVERER("org.springframework.kafka.listener.FailedRecordTracker", "recoverer"),
    /** idem wraps the handler to see the future that an asynchronous listener returns. */
    KAFKA_LISTENER_HANDLER(
            "org.springframework.kafka.listener.adapter.MessagingMessageListenerAdapter", "handlerMethod"),
    /** idem leaves a share group's container alone if the application has given it a recoverer. */
    KAFKA_SHARE_RECOVERER(
            "org.springframework.kafka.listener.AbstractShareKafkaMessageListenerContainer", "recordRecoverer"),

    // Spring AOP.

    /** Only a call of the proxy exposes the proxy, and the finisher's retry starts inside the proxy's outer advice. */
    EXPOSED_PROXY("org.springframework.aop.framework.AopContext", "setCurrentProxy", List.of(Object.class)),

    // Data sources and Redis.

    /** idem takes its hook out of the settings of a pool that has started, when HikariCP has sealed the setter. */
    HIKARI_DATA_SOURCE("com.zaxxer.hikari.HikariConfig", "dataSource"),
    /** Spring Boot reads a pool's gauges from this field, so idem's proxy of a pool must have the field set too. */
    HIKARI_POOL("com.zaxxer.hikari.HikariDataSource", "pool"),
    /** A routing data source tells only its subclasses which database the thread is routed to. */
    ROUTER_TARGET(
            "org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource",
            "determineTargetDataSource",
            List.of()),
    /** A routing data source tells only its subclasses the key by which the thread is routed. */
    ROUTER_KEY(
            "org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource",
            "determineCurrentLookupKey",
            List.of()),
    /** The connection factory has no getter for a static master and its replicas. */
    LETTUCE_CONFIGURATION(
            "org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory", "configuration"),
    /** idem's own connection to a static master needs the factory's credentials, TLS settings and time-outs. */
    LETTUCE_NODE_URI(
            "org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory",
            "createRedisURIAndApplySettings",
            List.of(String.class, int.class));

    private static final SpringObjenesis INSTANCES = new SpringObjenesis();
    private static final Map<PrivateMember, Method> METHODS = new ConcurrentHashMap<>();

    private final String className;
    private final String memberName;

    /** The types of a method's parameters, or null for a field. */
    @SuppressWarnings("ImmutableEnumChecker") // The lists come from List.of.
    private final @Nullable List<Class<?>> parameters;

    PrivateMember(String className, String fieldName) {
        this(className, fieldName, null);
    }

    PrivateMember(String className, String memberName, @Nullable List<Class<?>> parameters) {
        this.className = className;
        this.memberName = memberName;
        this.parameters = parameters;
    }

    /** The name of the class that has the member. */
    public String className() {
        return className;
    }

    public boolean isMethod() {
        return parameters != null;
    }

    /** Whether the class declares or inherits the member. */
    public boolean existsIn(Class<?> type) {
        return isMethod() ? findMethod(type) != null : ReflectionUtils.findField(type, memberName) != null;
    }

    /** Returns the field's value. Throws an {@code IllegalStateException} if the owner has no such field. */
    public @Nullable Object read(Object owner) {
        return ReflectionUtils.getField(fieldOf(owner), owner);
    }

    /** Like {@link #read}, but also throws if the value is null. */
    public Object require(Object owner) {
        Object value = read(owner);
        if (value == null) {
            throw new IllegalStateException(owner.getClass().getName() + " has no " + memberName);
        }
        return value;
    }

    /** Sets the field. Use this only on an object that idem has made, or to undo a change that idem has made. */
    public void write(Object owner, @Nullable Object value) {
        ReflectionUtils.setField(fieldOf(owner), owner, value);
    }

    /** Changes the field in place. Use this only on an object that belongs to a single request. */
    public void replace(Object owner, UnaryOperator<Object> change) {
        write(owner, change.apply(require(owner)));
    }

    /** Changes the field in a shallow copy, so that an object which requests share stays as it is. */
    @SuppressWarnings("unchecked") // The copy is of the original's class.
    public <T> T replaceInCopy(T original, UnaryOperator<Object> change) {
        T copy = (T) INSTANCES.newInstance(original.getClass());
        copyFields(original.getClass(), original, copy);
        replace(copy, change);
        return copy;
    }

    /** Calls the method. An unchecked exception of the method reaches the caller as it is. */
    public @Nullable Object invoke(Object owner, @Nullable Object... arguments) {
        Method method = METHODS.computeIfAbsent(this, member -> methodOf(owner));
        return ReflectionUtils.invokeMethod(method, owner, arguments);
    }

    /** Copies every instance field that the class declares or inherits. This depends on no field's name. */
    public static void copyFields(Class<?> type, Object from, Object to) {
        ReflectionUtils.doWithFields(
                type,
                field -> {
                    ReflectionUtils.makeAccessible(field);
                    field.set(to, field.get(from));
                },
                field -> !Modifier.isStatic(field.getModifiers()));
    }

    private Field fieldOf(Object owner) {
        Field field = ReflectionUtils.findField(owner.getClass(), memberName);
        if (field == null) {
            throw new IllegalStateException(owner.getClass().getName() + " has no field " + memberName);
        }
        ReflectionUtils.makeAccessible(field);
        return field;
    }

    /** Looks in the library's class and not in the owner's, so that the result serves for every subclass. */
    private Method methodOf(Object owner) {
        Method method = findMethod(
                ClassUtils.resolveClassName(className, owner.getClass().getClassLoader()));
        if (method == null) {
            throw new IllegalStateException(className + " has no method " + memberName);
        }
        ReflectionUtils.makeAccessible(method);
        return method;
    }

    private @Nullable Method findMethod(Class<?> type) {
        return parameters == null
                ? null
                : ReflectionUtils.findMethod(type, memberName, parameters.toArray(Class<?>[]::new));
    }
}
