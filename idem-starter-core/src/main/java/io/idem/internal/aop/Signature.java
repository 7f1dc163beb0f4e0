package io.idem.internal.aop;

import io.idem.internal.codec.Futures;
import io.idem.internal.key.Arguments;
import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.GenericTypeResolver;
import org.springframework.core.KotlinDetector;
import org.springframework.core.MethodParameter;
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

    /** The reactive type that advice sees the method return, if any. For a {@code suspend} function that is a {@code Mono}. */
    private final @Nullable Class<?> reactiveType;

    Signature(Method method, Class<?> beanClass) {
        this.method = method;
        this.beanClass = beanClass;
        Type declared = declaredBy(method, beanClass);
        this.reactiveType = ReactiveTypes.seenByAdvice(method, declared);
        this.returnType = reactiveType == null ? declared : ReactiveTypes.resultOf(declared);
        this.future = Futures.isFuture(returnType);
        this.async = has("org.springframework.scheduling.annotation.Async");
        this.valueType = Futures.valueType(returnType);
        MethodParameter[] parameters = new AnnotatedMethod(method).getMethodParameters();
        this.requestArguments = IntStream.range(0, parameters.length)
                .filter(i -> Arguments.isPartOfRequest(parameters[i]))
                .toArray();
    }

    /** For a {@code suspend} function, the type that Kotlin shows. */
    private static Type declaredBy(Method method, Class<?> beanClass) {
        return GenericTypeResolver.resolveType(
                KotlinDetector.isSuspendingFunction(method)
                        ? new MethodParameter(method, -1).getGenericParameterType()
                        : method.getGenericReturnType(),
                beanClass);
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

    public Class<?> beanClass() {
        return beanClass;
    }

    public Method method() {
        return method;
    }

    /** The declared type of the result: for a future or a {@code Mono} that of its value, and for a {@code Flux} a list. */
    public Type valueType() {
        return valueType;
    }

    public boolean isReactive() {
        return reactiveType != null;
    }

    Class<?> reactiveType() {
        return Objects.requireNonNull(reactiveType);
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

    public boolean returnsNothing() {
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

    /** Such an argument has no value yet that a repeat's could be compared with. */
    boolean takesReactiveArgument() {
        return IntStream.of(requestArguments).anyMatch(index -> Futures.isReactive(method.getParameterTypes()[index]));
    }

    static boolean hasErrors(@Nullable Object[] arguments) {
        for (Object argument : arguments) {
            if (argument instanceof Errors errors && errors.hasErrors()) {
                return true;
            }
        }
        return false;
    }

    void checkCanBeGuarded() {
        if (!canBeAdvised(method)) {
            throw new IllegalArgumentException("the method is private, static or final, so no proxy can guard it");
        }
        ResolvableType returned = ResolvableType.forType(returnType);
        boolean wrapsStream = reactiveType == null
                && returned.toClass().getName().equals("org.springframework.http.ResponseEntity")
                && Futures.isReactive(returned.getGeneric(0).toClass());
        if (Futures.isReactive(returned.toClass()) || wrapsStream || (reactiveType != null && (future || async))) {
            throw new IllegalArgumentException(
                    "its return type is reactive in a way that idem does not follow. Let the method return a Mono, a Flux or a Flow of plain values, or a Mono<ResponseEntity>. Do not add @Async");
        }
        if (reactiveType != null && returnType.getTypeName().contains(".DataBuffer")) {
            throw new IllegalArgumentException(
                    "idem cannot keep the data buffers that the method returns. Let the method return byte arrays, or a Mono<ResponseEntity> with the buffers as its body");
        }
        if (Stream.concat(Stream.of(method.getParameterTypes()), Stream.of(method.getReturnType()))
                .anyMatch(each -> each.getSimpleName().endsWith("StreamObserver"))) {
            throw new IllegalArgumentException(
                    "the method answers through a StreamObserver, so a retry would get no answer. Guard a method of another bean that returns the reply, and pass that reply to the observer");
        }
        Class<?> type = method.getReturnType();
        boolean plainFuture = type == Future.class ? !async : !future;
        if (Future.class.isAssignableFrom(type) && plainFuture) {
            throw new IllegalArgumentException("a " + type.getSimpleName()
                    + " does not say when its work ends. Let the method return a CompletableFuture");
        }
    }

    Method recoverMethod(String name) {
        Method recover = ReflectionUtils.findMethod(beanClass, name, method.getParameterTypes());
        if (recover == null) {
            throw new IllegalArgumentException("recover names '" + name + "', but " + beanClass.getSimpleName()
                    + " has no such method with the same parameters");
        }
        ResolvableType declared = ResolvableType.forType(declaredBy(recover, beanClass));
        boolean suspends = KotlinDetector.isSuspendingFunction(recover);
        ResolvableType found = suspends ? declared : declared.getGeneric(0);
        ResolvableType wanted = valueType instanceof Class<?> plain
                ? ResolvableType.forClass(ClassUtils.resolvePrimitiveIfNecessary(plain))
                : ResolvableType.forType(valueType);
        String holder = isReactive() ? "reactor.core.publisher.Mono" : Optional.class.getName();
        if (!(suspends || declared.toClass().getName().equals(holder))
                || !(returnsNothing() || wanted.isAssignableFrom(found))) {
            throw new IllegalArgumentException("recover names '" + name + "', which returns " + declared + " and not "
                    + (suspends ? wanted + "?" : ClassUtils.getShortName(holder) + "<" + wanted + ">"));
        }
        if (isReactive()
                && returnsNothing()
                && found.toClass().getName().matches("(java.lang.)?([Vv]oid|[Bb]oolean)|kotlin.Unit")) {
            throw new IllegalArgumentException(
                    "recover names '" + name + "', whose " + found
                            + " cannot tell a call that is done from a call that is not. Let that method emit what the call has made, such as an id, and emit nothing if the call was not done");
        }
        ReflectionUtils.makeAccessible(recover);
        return recover;
    }
}
