package io.idem.internal.watch;

import io.idem.internal.effect.Effect;
import io.idem.internal.effect.EffectFrame;
import io.idem.internal.rules.Trace;
import java.util.List;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.mail.MailSender;

/** Watches the beans that send mail, such as Spring Boot's {@code JavaMailSender}. */
public final class MailSenders implements BeanPostProcessor {

    private static final Logger log = LoggerFactory.getLogger(MailSenders.class);

    private final ThreadsFrame frames;

    public MailSenders(EffectFrame.Source calls, BeanFactory beans) {
        this.frames = new ThreadsFrame(calls, beans);
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof MailSender)) {
            return bean;
        }
        Effect.Name mail = new Effect.Name("mail through " + name, "");
        MethodInterceptor watcher = call -> isSend(call) ? send(call, mail) : call.proceed();
        if (bean instanceof Advised proxy && !proxy.isFrozen()) {
            proxy.addAdvice(watcher);
            return bean;
        }
        Object watched = Proxies.keepingType(bean, watcher);
        if (watched == null) {
            log.warn(
                    "idem cannot watch the mail sender '{}', because its class or one of its methods is final. Send its"
                            + " mails in a step, or a retry may send them again.",
                    name);
        }
        return watched == null ? bean : watched;
    }

    private static boolean isSend(MethodInvocation call) {
        return call.getMethod().getName().equals("send") && call.getArguments().length == 1;
    }

    private @Nullable Object send(MethodInvocation call, Effect.Name name) throws Throwable {
        int mails = call.getArguments()[0] instanceof Object[] several ? several.length : 1;
        EffectFrame frame = mails == 0 ? null : frames.find();
        Effect effect = frame == null ? null : frame.request(name, List.of());
        if (frame == null || effect == null) {
            return call.proceed();
        }
        effect.begin();
        try {
            Object result = call.proceed();
            effect.end(Trace.STANDS);
            return result;
        } catch (RuntimeException failure) {
            frame.accountFor(failure);
            effect.end(MailFailures.traceOf(failure, mails, call.getThis()));
            throw failure;
        }
    }
}
