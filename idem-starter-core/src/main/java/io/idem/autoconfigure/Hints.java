package io.idem.autoconfigure;

import io.idem.Idempotent;
import io.idem.internal.reflection.PrivateMember;
import io.idem.internal.store.RecordCache;
import io.idem.internal.store.StoreViews;
import io.idem.internal.store.TableStore;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.TransactionalStore;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.BindingReflectionHintsRegistrar;
import org.springframework.aot.hint.ExecutableMode;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.ReflectionHints;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.aot.hint.TypeReference;
import org.springframework.beans.factory.aot.BeanRegistrationAotContribution;
import org.springframework.beans.factory.aot.BeanRegistrationAotProcessor;
import org.springframework.beans.factory.support.RegisteredBean;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.util.ReflectionUtils;

/** What idem reads by name or by reflection, for ahead-of-time processing. */
final class Hints implements RuntimeHintsRegistrar, BeanRegistrationAotProcessor {

    private static final List<String> CALLED_BY_REFLECTION = List.of(
            "io.idem.internal.servlet.TokenEndpoint",
            "io.idem.internal.webflux.ReactiveTokenEndpoint",
            "org.springframework.jdbc.datasource.DataSourceTransactionManager",
            "org.springframework.orm.jpa.JpaTransactionManager",
            "org.springframework.messaging.Message",
            "org.springframework.amqp.core.Message",
            "org.apache.kafka.clients.consumer.ConsumerRecord");

    @Override
    public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
        hints.resources()
                .registerResourceBundle("io.idem.messages")
                .registerPattern("io/idem/jdbc/*.sql")
                .registerPattern("io/idem/r2dbc/*.sql")
                .registerPattern("io/idem/redis/*.lua");
        for (String type : CALLED_BY_REFLECTION) {
            hints.reflection().registerType(TypeReference.of(type), MemberCategory.INVOKE_DECLARED_METHODS);
        }
        for (PrivateMember member : PrivateMember.values()) {
            MemberCategory access =
                    member.isMethod() ? MemberCategory.INVOKE_DECLARED_METHODS : MemberCategory.DECLARED_FIELDS;
            hints.reflection().registerType(TypeReference.of(member.className()), access);
        }
        // A held response as it is forwarded.
        hints.proxies().registerJdkProxy(TypeReference.of("jakarta.servlet.http.HttpServletResponse"));
        for (Class<?> store : List.of(
                IdempotencyStore.class, TableStore.class, TransactionalStore.InTransaction.class, RecordCache.class)) {
            Class<?>[] timed = StoreViews.INTERFACES.get(store);
            hints.proxies().registerJdkProxy(timed);
            Stream.of(timed)
                    .forEach(type -> hints.reflection().registerType(type, MemberCategory.INVOKE_DECLARED_METHODS));
        }
    }

    @Override
    public @Nullable BeanRegistrationAotContribution processAheadOfTime(RegisteredBean bean) {
        Class<?> type = bean.getBeanClass();
        List<Method> guarded = List.of(ReflectionUtils.getUniqueDeclaredMethods(
                type, method -> AnnotatedElementUtils.hasAnnotation(method, Idempotent.class)));
        return guarded.isEmpty()
                ? null
                : (generation, code) -> guarded.forEach(method ->
                        register(type, method, generation.getRuntimeHints().reflection()));
    }

    /** Expressions and fingerprints read the arguments, and the codec reads and writes the result. */
    private static void register(Class<?> type, Method method, ReflectionHints hints) {
        BindingReflectionHintsRegistrar binding = new BindingReflectionHintsRegistrar();
        binding.registerReflectionHints(hints, method.getGenericParameterTypes());
        binding.registerReflectionHints(hints, method.getGenericReturnType());
        hints.registerMethod(method, ExecutableMode.INVOKE);
        Idempotent annotation = AnnotatedElementUtils.findMergedAnnotation(method, Idempotent.class);
        Method recover = annotation == null
                ? null
                : ReflectionUtils.findMethod(type, annotation.recover(), method.getParameterTypes());
        if (recover != null) {
            hints.registerMethod(recover, ExecutableMode.INVOKE);
        }
    }
}
