package io.idem.internal.aop;

import io.idem.internal.codec.Futures;
import io.idem.internal.key.Arguments;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.AnnotatedMethod;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.validation.Errors;

/** What a guarded method's declaration says. A check that fails throws {@link IllegalArgumentException} with why. */
public final class Signature {

    private final Method method;
    private final Class<?> beanClass;
    private final Type returnType;
    private final Type valueType;
    private final boolean future;
    private final boolean async;
    private final int[] requestArguments;

    Signature(Method method, Class<?> beanClass) {
        this.method = method;
        this.beanClass = beanClass;
        this.returnType = GenericTypeResolver.resolveType(method.getGenericReturnType(), beanClass);
        this.future = Futures.isFuture(returnType);
        this.async = has("org.springframework.scheduling.annotation.Async");
        this.valueType = Futures.valueType(returnType);
        MethodParameter[] parameters = new AnnotatedMethod(method).getMethodParameters();
        this.requestArguments = IntStream.range(0, parameters.length)
                .filter(i -> Arguments.isPartOfRequest(parameters[i]))
                .toArray();
    }

    static boolean isHandler(Method method) {
        MergedAnnotations annotations = MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY);
        return annotations.isPresent("org.springframework.web.bind.annotation.RequestMapping")
                || annotations.isPresent("org.springframework.web.service.annotation.HttpExchange");
    }

    /** Spring MVC calls these on the proxy, which cannot pass a private or final one on to the bean. */
    static boolean breaksOnProxy(Method method) {
        if (canBeAdvised(method) || Modifier.isStatic(method.getModifiers())) {
            return false;
        }
        MergedAnnotations annotations = MergedAnnotations.from(method);
        return isHandler(method)
                || Stream.of("ModelAttribute", "InitBinder", "ExceptionHandler")
                        .anyMatch(name -> annotations.isPresent("org.springframework.web.bind.annotation." + name));
    }

    /** Whether a proxy can stand before the method. */
    private static boolean canBeAdvised(Method method) {
        return (method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) == 0;
    }

    public Method method() {
        return method;
    }

    /** The declared type of the result; for a future, of its value. */
    public Type valueType() {
        return valueType;
    }

    public boolean returnsFuture() {
        return future;
    }

    /** A value of the return type for advice that must be given one, when the method has not run. */
    public @Nullable Object standIn() {
        Class<?> type = method.getReturnType();
        if (type.isPrimitive() && type != void.class) {
            return Array.get(Array.newInstance(type, 1), 0);
        }
        return future ? CompletableFuture.completedFuture(null) : null;
    }

    boolean isAsync() {
        return async;
    }

    Type returnType() {
        return returnType;
    }

    boolean returnsNothing() {
        return valueType == void.class || valueType == Void.class;
    }

    /** Whether the method, or its class, has this annotation. */
    public boolean has(String annotation) {
        return MergedAnnotations.from(method, SearchStrategy.TYPE_HIERARCHY).isPresent(annotation)
                || MergedAnnotations.from(beanClass, SearchStrategy.TYPE_HIERARCHY)
                        .isPresent(annotation);
    }

    List<@Nullable Object> request(@Nullable Object[] arguments) {
        return IntStream.of(requestArguments)
                .<@Nullable Object>mapToObj(index -> arguments[index])
                .toList();
    }

    static boolean hasErrors(@Nullable Object[] arguments) {
        return Arrays.stream(arguments).anyMatch(argument -> argument instanceof Errors errors && errors.hasErrors());
    }

    void checkCanBeGuarded() {
        if (!canBeAdvised(method)) {
            throw new IllegalArgumentException("the method is private, static or final, so no proxy can guard it");
        }
        ResolvableType returned = ResolvableType.forType(returnType);
        boolean wrapsStream = returned.toClass().getName().equals("org.springframework.http.ResponseEntity")
                && isReactive(returned.getGeneric(0).toClass());
        if (KotlinDetector.isSuspendingFunction(method) || isReactive(returned.toClass()) || wrapsStream) {
            throw new IllegalArgumentException("its return type is reactive, so it returns before its work is done;"
                    + " return a value or a CompletableFuture");
        }
        if (Stream.concat(Stream.of(method.getParameterTypes()), Stream.of(method.getReturnType()))
                .anyMatch(each -> each.getSimpleName().endsWith("StreamObserver"))) {
            throw new IllegalArgumentException(
                    "it answers through a StreamObserver, which a repeat would never hear from;"
                            + " guard a method of another bean that returns the reply, and pass that to the observer");
        }
        Class<?> type = method.getReturnType();
        boolean plainFuture = type == Future.class ? !async : !future;
        if (Future.class.isAssignableFrom(type) && plainFuture) {
            throw new IllegalArgumentException(
                    "a " + type.getSimpleName() + " does not say when it ends; return a CompletableFuture");
        }
    }

    private static boolean isReactive(Class<?> type) {
        return Flow.Publisher.class.isAssignableFrom(type)
                || (!Futures.isFuture(type)
                        && ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null);
    }

    Method recoverMethod(String name) {
        Method recover = ReflectionUtils.findMethod(beanClass, name, method.getParameterTypes());
        if (recover == null) {
            throw new IllegalArgumentException("recover names '" + name + "', but " + beanClass.getSimpleName()
                    + " has no such method with the same parameters");
        }
        ResolvableType returned = ResolvableType.forMethodReturnType(recover, beanClass);
        ResolvableType wanted = valueType instanceof Class<?> plain
                ? ResolvableType.forClass(ClassUtils.resolvePrimitiveIfNecessary(plain))
                : ResolvableType.forType(valueType);
        if (returned.toClass() != Optional.class
                || !(returnsNothing() || wanted.isAssignableFrom(returned.getGeneric(0)))) {
            throw new IllegalArgumentException(
                    "recover names '" + name + "', which returns " + returned + " and not Optional<" + wanted + ">");
        }
        ReflectionUtils.makeAccessible(recover);
        return recover;
    }
}
