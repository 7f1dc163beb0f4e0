package io.idem.internal.watch;

import com.mongodb.ContextProvider;
import com.mongodb.MongoClientSettings;
import com.mongodb.RequestContext;
import io.idem.internal.effect.EffectFrame;
import io.idem.internal.reactive.Workers;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import reactor.core.CoreSubscriber;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.Context;

/** The reactive driver sends on threads of its own, so a command's call travels in the driver's request context. */
final class MongoContexts {

    static final String REACTIVE_PROVIDER = "com.mongodb.reactivestreams.client.ReactiveContextProvider";
    private static final String BLOCKING_PROVIDER = "com.mongodb.client.SynchronousContextProvider";

    /**
     * The call that a reactive command belongs to.
     *
     * @param frame null outside a guarded call, whatever call the driver's thread has last worked for
     */
    record Origin(@Nullable EffectFrame frame) {

        boolean mayBlock() {
            return !Schedulers.isInNonBlockingThread();
        }
    }

    private MongoContexts() {}

    /** The settings have room for one provider, which must suit both drivers. The application's own is still asked. */
    static void install(MongoClientSettings.Builder settings, BeanFactory beans) {
        ContextProvider own = settings.build().getContextProvider();
        Class<?>[] kinds = Stream.of(REACTIVE_PROVIDER, BLOCKING_PROVIDER)
                .filter(Proxies::isPresent)
                .map(Proxies::typeOf)
                .toArray(Class<?>[]::new);
        settings.contextProvider((ContextProvider) Proxy.newProxyInstance(
                MongoContexts.class.getClassLoader(), kinds, (proxy, method, arguments) -> {
                    if (method.getDeclaringClass() == Object.class) {
                        return Proxies.invoke(kinds, method, arguments);
                    }
                    RequestContext context =
                            own != null && method.getDeclaringClass().isInstance(own)
                                    ? (RequestContext) Proxies.invoke(own, method, arguments)
                                    : null;
                    return arguments == null ? context : withOrigin(context, arguments[0], beans);
                }));
    }

    private static RequestContext withOrigin(@Nullable RequestContext own, Object subscriber, BeanFactory beans) {
        Context chain = subscriber instanceof CoreSubscriber<?> core ? core.currentContext() : Context.empty();
        RequestContext context = own != null ? own : new MapContext(new ConcurrentHashMap<>());
        context.put(Origin.class, new Origin(beans.getBean(Workers.class).trail.frameOf(chain)));
        return context;
    }

    private record MapContext(Map<Object, Object> entries) implements RequestContext {

        @Override
        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The driver's interface is declared so.
        public <T> T get(Object key) {
            return (T) Optional.ofNullable(entries.get(key)).orElseThrow();
        }

        @Override
        public boolean hasKey(Object key) {
            return entries.containsKey(key);
        }

        @Override
        public boolean isEmpty() {
            return entries.isEmpty();
        }

        @Override
        public void put(Object key, Object value) {
            entries.put(key, value);
        }

        @Override
        public void delete(Object key) {
            entries.remove(key);
        }

        @Override
        public int size() {
            return entries.size();
        }

        @Override
        public Stream<Map.Entry<Object, Object>> stream() {
            return entries.entrySet().stream();
        }
    }
}
