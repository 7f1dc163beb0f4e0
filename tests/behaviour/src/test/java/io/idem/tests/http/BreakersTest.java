package io.idem.tests.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry;
import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import io.github.resilience4j.spring6.circuitbreaker.configure.CircuitBreakerConfiguration;
import io.github.resilience4j.spring6.circuitbreaker.configure.CircuitBreakerConfigurationProperties;
import io.idem.IdempotencyException.KeyReused;
import io.idem.Idempotent;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import jakarta.servlet.http.HttpServletRequest;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInterceptor;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.retry.RetryCallback;
import org.springframework.retry.RetryContext;
import org.springframework.retry.RetryListener;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.server.ResponseStatusException;

/** Circuit breakers, fallbacks and retries that stand outside the guard. */
class BreakersTest {

    private static final Node node = Node.on(Setup.H2).start(Resilience.class, Payments.class, Permissions.class);

    private final Payments payments = node.bean(Payments.class);
    private final String key = Keys.fresh();

    @AfterAll
    static void stop() {
        node.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"pay", "count", "masked", "later"})
    void replaysAndRefusalsOpenNoBreakerAndRunNoFallback(String name) {
        Request request = node.post("/" + name).key(key);
        Reply first = request.send().is("200");
        for (int i = 0; i < 40; i++) {
            request.send().replays(first);
            request.json("1").send().is("422 key-reused");
            node.post("/" + name).send().is("400 key-missing");
        }

        node.post("/" + name).key(Keys.fresh()).send().is("200");
        assertThat(node.bean(CircuitBreakerRegistry.class)
                        .circuitBreaker(name)
                        .getMetrics()
                        .getNumberOfFailedCalls())
                .isZero();
        assertThat(node.effects("fallback " + name)).isZero();
    }

    @Test
    void theMethodsOwnFailureStillReachesTheFallbackWhoseAnswerIsNotKept() {
        for (int i = 0; i < 2; i++) {
            assertThat(node.post("/fails").key(key).send().is("200").text()).isEqualTo("fallback");
        }
        assertThat(node.effects("fallback fails")).isEqualTo(2);
    }

    @Test
    void aRetryRepeatsAFailureAndNotARefusal() {
        AtomicInteger runs = new AtomicInteger();
        payments.refund(key, 1, runs);
        assertThat(runs).hasValue(2);

        assertThatThrownBy(() -> payments.refund(key, 2, runs)).isInstanceOf(KeyReused.class);
        assertThat(node.bean(Resilience.class).errors).hasValue(1);
    }

    @Test
    void aPermissionAspectRunsBeforeAReplay() {
        Request request = node.post("/pay").key(key);
        request.send().is("200");

        request.header("X-Banned", "true").send().is("403");
    }

    @Aspect
    @Order(0)
    static class Permissions {
        @Before("@annotation(org.springframework.web.bind.annotation.PostMapping)")
        void check() {
            var request = ((ServletRequestAttributes) RequestContextHolder.currentRequestAttributes()).getRequest();
            if (request.getHeader("X-Banned") != null) {
                throw new ResponseStatusException(HttpStatus.FORBIDDEN);
            }
        }
    }

    @EnableRetry(order = 1)
    @Import({CircuitBreakerConfiguration.class, CircuitBreakerConfigurationProperties.class})
    static class Resilience {

        final AtomicInteger errors = new AtomicInteger();

        @Bean
        RetryListener counter() {
            return new RetryListener() {
                @Override
                public <T, E extends Throwable> void onError(
                        RetryContext context, RetryCallback<T, E> callback, Throwable error) {
                    errors.incrementAndGet();
                }
            };
        }

        /** Between the breaker and idem, and unable to do without a value. */
        @Bean
        static Advisor mask() {
            var advisor = new NameMatchMethodPointcutAdvisor(
                    (MethodInterceptor) call -> call.proceed().toString());
            advisor.setMappedName("masked");
            advisor.setOrder(Ordered.LOWEST_PRECEDENCE - 2);
            return advisor;
        }
    }

    @RestController
    public static class Payments {

        private final Effects effects;

        Payments(Effects effects) {
            this.effects = effects;
        }

        @PostMapping("/pay")
        @Idempotent
        @CircuitBreaker(name = "pay", fallbackMethod = "fallback")
        @Transactional
        public String pay(HttpServletRequest request) {
            return Keys.fresh();
        }

        @PostMapping("/count")
        @Idempotent
        @CircuitBreaker(name = "count")
        public int count() {
            return 7;
        }

        @PostMapping("/masked")
        @Idempotent
        @CircuitBreaker(name = "masked", fallbackMethod = "fallback")
        public String masked(HttpServletRequest request) {
            return Keys.fresh();
        }

        @PostMapping("/later")
        @Idempotent
        @CircuitBreaker(name = "later")
        public CompletableFuture<String> later() {
            return CompletableFuture.completedFuture(Keys.fresh());
        }

        @PostMapping("/fails")
        @Idempotent
        @CircuitBreaker(name = "fails", fallbackMethod = "fallback")
        public String fails(HttpServletRequest request) {
            throw new IllegalStateException();
        }

        @Idempotent(name = "refund", key = "#key", fingerprint = "#cents")
        @Retryable(backoff = @Backoff(1))
        public void refund(String key, int cents, AtomicInteger runs) {
            if (runs.incrementAndGet() == 1) {
                throw new IllegalStateException();
            }
        }

        public String fallback(HttpServletRequest request, Throwable failure) {
            effects.add("fallback " + request.getRequestURI().substring(1));
            return "fallback";
        }
    }
}
