package io.idem.internal.aop;

import java.lang.reflect.Method;
import java.util.List;
import org.springframework.aop.Advisor;
import org.springframework.aop.BeforeAdvice;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;
import org.springframework.transaction.interceptor.TransactionInterceptor;

/**
 * What other advice a guarded method has.
 *
 * @param ownTransaction it has transaction advice
 * @param advisedOutside advice further out than idem's sees its result, and may check or change it
 * @param postAuthorized method security decides by its result
 */
public record Placement(boolean ownTransaction, boolean advisedOutside, boolean postAuthorized) {

    private static final String SECURITY = "org.springframework.security.";

    static Placement of(Signature signature, List<Advisor> advisors, int position, Class<?> beanClass) {
        Method method = signature.method();
        boolean postAuthorized = signature.has(SECURITY + "access.prepost.PostAuthorize");
        boolean securityAfter = postAuthorized
                || signature.has(SECURITY + "access.prepost.PostFilter")
                || signature.has(SECURITY + "authorization.method.AuthorizeReturnObject");
        boolean otherAdvice = advisors.subList(0, position).stream()
                .anyMatch(advisor -> !leavesResultAlone(advisor) && applies(advisor, method, beanClass));
        return new Placement(
                opensTransaction(advisors, method, beanClass), securityAfter || otherAdvice, postAuthorized);
    }

    static boolean opensTransaction(List<Advisor> advisors, Method method, Class<?> beanClass) {
        return advisors.stream()
                .anyMatch(advisor -> advisor.getAdvice() instanceof TransactionInterceptor advice
                        && applies(advisor, method, beanClass)
                        && advice.getTransactionAttributeSource() != null
                        && advice.getTransactionAttributeSource().getTransactionAttribute(method, beanClass) != null);
    }

    private static boolean leavesResultAlone(Advisor advisor) {
        Object advice = advisor.getAdvice();
        return advisor instanceof GuardAdvisor
                || advice instanceof ExposeInvocationInterceptor
                || advice instanceof BeforeAdvice
                || advice instanceof TransactionInterceptor
                || advice.getClass().getName().startsWith(SECURITY);
    }

    public static boolean applies(Advisor advisor, Method method, Class<?> beanClass) {
        return !(advisor instanceof PointcutAdvisor narrow)
                || narrow.getPointcut().getMethodMatcher().matches(method, beanClass);
    }
}
