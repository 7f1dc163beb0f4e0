package io.idem.internal.http;

import io.idem.IdempotencySetupException;
import io.idem.internal.aop.Guard;
import io.idem.internal.aop.Guards;
import io.idem.internal.aop.HttpCall.Terms;
import io.idem.internal.aop.SharedUnless;
import io.idem.internal.config.BeanClasses;
import java.lang.reflect.Proxy;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.web.method.HandlerMethod;

/**
 * Says which handlers are guarded, and on what terms. A handler's annotation decides, or else the first matching rule.
 */
public record HandlerTerms(
        Guards guards, String header, @Nullable SharedUnless unless, List<PathRule> rules) {

    public @Nullable Guard guardOf(HandlerMethod handler) {
        Class<?> type = handler.getBeanType();
        return guards.find(
                handler.getMethod(),
                Proxy.isProxyClass(type)
                        ? AopProxyUtils.ultimateTargetClass(
                                handler.createWithResolvedBean().getBean())
                        : type);
    }

    /** Returns null if this request to the handler is not guarded. */
    public @Nullable Terms of(HandlerMethod handler, @Nullable Guard guard, String method, String path) {
        if (guard != null && !guard.byRule) {
            return ofAnnotated(guard);
        }
        PathRule rule = BeanClasses.belongsToFramework(handler.getBeanType()) ? null : ruleFor(method, path);
        if (rule != null && guard == null && !guards.isGuardedWithoutProxy(handler.getMethod())) {
            throw new IdempotencySetupException(
                    "A rule in idem.http.rules matches " + method + " " + path + ", but " + handler
                            + " cannot be guarded: its"
                            + " return type is not one that idem follows, or its class or one of that class's handlers is final or private.",
                    "Change the handler, or narrow the rule's paths.");
        }
        return rule == null ? null : rule.terms();
    }

    Terms ofAnnotated(Guard guard) {
        return new Terms(header, guard.annotation.required(), null, unless);
    }

    public @Nullable PathRule ruleFor(String method, String path) {
        for (PathRule rule : rules) {
            if (rule.matches(method, path)) {
                return rule;
            }
        }
        return null;
    }
}
