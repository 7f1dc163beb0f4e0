package io.idem.internal.messaging;

import static io.idem.internal.reflection.PrivateMember.KAFKA_LISTENER_HANDLER;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.kafka.listener.DelegatingMessageListener;
import org.springframework.kafka.listener.adapter.HandlerAdapter;
import org.springframework.kafka.listener.adapter.InvocationResult;
import org.springframework.kafka.listener.adapter.MessagingMessageListenerAdapter;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Mono;

/** Calls a listener again when its future or {@code Mono} ends in a refusal. The container would otherwise acknowledge the record. */
record KafkaLateRetries(KafkaRetries retries) implements MethodInterceptor {

    private static final boolean REACTOR =
            ClassUtils.isPresent("reactor.core.publisher.Mono", KafkaLateRetries.class.getClassLoader());

    static void install(Object listener, KafkaRetries retries) {
        if (listener instanceof DelegatingMessageListener<?> wrapper) {
            install(wrapper.getDelegate(), retries);
        } else if (listener instanceof MessagingMessageListenerAdapter<?, ?> adapter && adapter.isAsyncReplies()) {
            ProxyFactory handler = new ProxyFactory(KAFKA_LISTENER_HANDLER.require(adapter));
            handler.setProxyTargetClass(true);
            handler.addAdvice(new KafkaLateRetries(retries));
            adapter.setHandlerMethod((HandlerAdapter) handler.getProxy());
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation invocation) throws Throwable {
        ProxyMethodInvocation call = (ProxyMethodInvocation) invocation;
        Object returned = call.invocableClone().proceed();
        CompletableFuture<?> first = futureOf(returned);
        if (first == null) {
            return returned;
        }
        CompletableFuture<@Nullable Object> last = new CompletableFuture<>();
        follow(first, call, 1, last);
        return returned instanceof InvocationResult routed
                ? new InvocationResult(last, routed.sendTo(), routed.messageReturnType())
                : last;
    }

    private void follow(
            CompletableFuture<?> attempt,
            ProxyMethodInvocation call,
            long refusals,
            CompletableFuture<@Nullable Object> last) {
        var unused = attempt.whenComplete((value, failure) -> {
            Duration pause = failure == null ? null : retries.pauseAfter(failure, refusals);
            if (failure == null) {
                last.complete(value);
            } else if (pause == null) {
                last.completeExceptionally(failure);
            } else {
                CompletableFuture.delayedExecutor(pause.toMillis(), TimeUnit.MILLISECONDS)
                        .execute(() -> {
                            // A record that is never acknowledged is delivered again after the stop.
                            if (retries.container().isRunning()) {
                                follow(again(call), call, refusals + 1, last);
                            }
                        });
            }
        });
    }

    private static CompletableFuture<?> again(ProxyMethodInvocation call) {
        try {
            return Objects.requireNonNullElseGet(
                    futureOf(call.invocableClone().proceed()), () -> CompletableFuture.completedFuture(null));
        } catch (Throwable failure) {
            return CompletableFuture.failedFuture(failure);
        }
    }

    private static @Nullable CompletableFuture<?> futureOf(@Nullable Object returned) {
        Object result = returned instanceof InvocationResult routed ? routed.result() : returned;
        if (result instanceof CompletableFuture<?> future) {
            return future;
        }
        return REACTOR && result instanceof Mono<?> mono ? mono.toFuture() : null;
    }
}
