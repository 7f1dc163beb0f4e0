package io.idem.internal.watch;

import io.idem.IdempotencySetupException;
import io.idem.SafeToRepeat;
import io.idem.internal.effect.EffectFrame;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.List;
import org.aopalliance.aop.Advice;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.ComposablePointcut;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.core.annotation.MergedAnnotations.SearchStrategy;

/** Stands outside all other advice of a {@link SafeToRepeat} method, so that the method's own transaction is covered too. */
public final class SafeToRepeatAdvisor extends DefaultPointcutAdvisor {

    private static final long serialVersionUID = 1;

    public SafeToRepeatAdvisor(EffectFrame.Source calls, HttpClients clients) {
        super(
                new ComposablePointcut(new AnnotationMatchingPointcut(SafeToRepeat.class, true))
                        .union(new AnnotationMatchingPointcut(null, SafeToRepeat.class, true)),
                (MethodInterceptor) call -> clients.harmlessIfDeferred(proceed(calls, call)));
        setOrder(HIGHEST_PRECEDENCE + 1);
    }

    private static @Nullable Object proceed(EffectFrame.Source calls, MethodInvocation call) throws Throwable {
        EffectFrame frame = calls.top();
        if (frame == null) {
            return call.proceed();
        }
        try {
            return frame.safeToRepeat().runInside(call::proceed);
        } catch (Throwable failure) {
            // The method may run again, so a time-out of any client inside the method leaves no doubt.
            frame.accountFor(failure);
            throw failure;
        }
    }

    /**
     * Stops the start where the annotation would do nothing.
     *
     * @param tooEarly whether the bean was created before Spring could proxy it
     */
    public static void check(Class<?> type, List<Method> methods, boolean tooEarly) {
        // The methods of a client that is made from an interface are final, and are reached through that interface.
        List<Method> annotated = methods.stream()
                .filter(method -> !Proxy.isProxyClass(method.getDeclaringClass()))
                .filter(method -> AnnotatedElementUtils.hasAnnotation(method, SafeToRepeat.class))
                .toList();
        if (annotated.isEmpty() && !AnnotatedElementUtils.hasAnnotation(type, SafeToRepeat.class)) {
            return;
        }
        boolean isAdvice = Advice.class.isAssignableFrom(type)
                || Advisor.class.isAssignableFrom(type)
                || MergedAnnotations.from(type, SearchStrategy.TYPE_HIERARCHY)
                        .isPresent("org.aspectj.lang.annotation.Aspect");
        boolean hidden = annotated.stream()
                .anyMatch(
                        method -> (method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) != 0);
        if (isAdvice || hidden || tooEarly) {
            throw new IdempotencySetupException(
                    "@SafeToRepeat cannot work in " + type.getName() + ": Spring puts no proxy before "
                            + (isAdvice
                                    ? "an aspect."
                                    : hidden
                                            ? "a private, static or final method."
                                            : "a bean that is created this early."),
                    "Put it on a method of another bean that does the work, or list that work in idem.safe-to-repeat.tables or .urls.");
        }
    }
}
