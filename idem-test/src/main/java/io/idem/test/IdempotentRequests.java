package io.idem.test;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.IdempotencyTokens;
import io.idem.KeyScope;
import io.idem.internal.key.Callers;
import jakarta.servlet.ServletContext;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.Mergeable;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.test.context.TestSecurityContextHolder;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.MvcResult;
import org.springframework.test.web.servlet.RequestBuilder;
import org.springframework.test.web.servlet.SmartRequestBuilder;
import org.springframework.test.web.servlet.request.MockMvcRequestBuilders;
import org.springframework.test.web.servlet.request.RequestPostProcessor;
import org.springframework.util.ClassUtils;
import org.springframework.util.concurrent.FutureUtils;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.context.support.WebApplicationContextUtils;

/** For {@code MockMvc} tests of guarded handlers. */
public final class IdempotentRequests {

    private static final int AT_ONCE = 8;
    private static final int IN_TURN = 2;
    private static final boolean SECURITY = ClassUtils.isPresent(
            "org.springframework.security.test.context.TestSecurityContextHolder",
            IdempotentRequests.class.getClassLoader());

    private IdempotentRequests() {}

    /** Gives a request a new key. Each time that request is sent, it has the same one. */
    public static RequestPostProcessor key() {
        String key = UUID.randomUUID().toString();
        return request -> withKey(request, key);
    }

    /** Gives a request a token for the named operation, issued to the request's own caller. */
    public static RequestPostProcessor token(String operation) {
        Map<String, String> byCaller = new ConcurrentHashMap<>();
        // The header's value is made whenever it is read, since the caller is known only once the filters have run.
        return request -> withKey(request, new Object() {
            @Override
            public String toString() {
                var application =
                        WebApplicationContextUtils.getRequiredWebApplicationContext(request.getServletContext());
                Callers callers = application.getBeanProvider(Callers.class).getIfAvailable();
                return byCaller.computeIfAbsent(
                        callers == null ? "" : callers.current(KeyScope.GLOBAL).toString(),
                        caller -> application.getBean(IdempotencyTokens.class).issue(operation));
            }
        });
    }

    private static MockHttpServletRequest withKey(MockHttpServletRequest request, Object key) {
        WebApplicationContext application =
                WebApplicationContextUtils.getWebApplicationContext(request.getServletContext());
        String usual = "Idempotency-Key";
        request.addHeader(
                application == null ? usual : application.getEnvironment().getProperty("idem.header", usual), key);
        return request;
    }

    /**
     * Sends the request eight times at once, and then twice in turn. It must take effect once, and every repeat must get the
     * first answer, or {@code in-flight} while that is on its way. The requests run on threads of their own, so a test's
     * transaction neither covers nor undoes them.
     *
     * @param effects counts what the request adds, such as the rows of a table
     * @return the result of the request that ran
     */
    public static MvcResult assertTakesEffectOnce(MockMvc mvc, RequestBuilder request, LongSupplier effects) {
        long before = effects.getAsLong();
        RequestBuilder shared = new SharedRequest(request);
        Callable<MvcResult> plain = () -> {
            MvcResult result = mvc.perform(shared).andReturn();
            return result.getRequest().isAsyncStarted()
                    ? mvc.perform(MockMvcRequestBuilders.asyncDispatch(result)).andReturn()
                    : result;
        };
        Callable<MvcResult> send = SECURITY ? Security.asThisUser(plain) : plain;
        Supplier<MvcResult> sent =
                () -> FutureUtils.callAsync(send, Runnable::run).join();

        List<MvcResult> results = new ArrayList<>(Claims.together(AT_ONCE, sent));
        results.removeIf(result ->
                result.getResponse().getStatus() == 409 && result.getResponse().getHeader("Retry-After") != null);
        for (int i = 0; i < IN_TURN; i++) {
            results.addAll(Claims.together(1, sent));
        }

        List<String> answers =
                results.stream().map(IdempotentRequests::answerOf).toList();
        assertThat(effects.getAsLong() - before)
                .as(
                        "the effects of one request (a slice needs idem.memory.enabled=true), which was answered %s",
                        answers)
                .isOne();
        assertThat(answers).as("the answers to one request").containsOnly(answers.get(0));
        return results.stream()
                .filter(result -> result.getResponse().getHeader("Idempotent-Replayed") == null)
                .findFirst()
                .orElse(results.get(0));
    }

    private static String answerOf(MvcResult result) {
        MockHttpServletResponse response = result.getResponse();
        return response.getStatus() + " " + Objects.toString(response.getHeader("Location"), "")
                + new String(response.getContentAsByteArray(), StandardCharsets.UTF_8);
    }

    /** {@code MockMvc} merges its defaults into a builder each time, which threads cannot do side by side. */
    private static final class SharedRequest implements SmartRequestBuilder, Mergeable {

        private RequestBuilder builder;
        private boolean merged;

        SharedRequest(RequestBuilder builder) {
            this.builder = builder;
        }

        @Override
        public boolean isMergeEnabled() {
            return true;
        }

        @Override
        public synchronized Object merge(@Nullable Object defaults) {
            if (!merged && builder instanceof Mergeable mergeable) {
                builder = (RequestBuilder) mergeable.merge(defaults);
            }
            merged = true;
            return this;
        }

        @Override
        public synchronized MockHttpServletRequest buildRequest(ServletContext context) {
            return builder.buildRequest(context);
        }

        @Override
        public synchronized MockHttpServletRequest postProcessRequest(MockHttpServletRequest request) {
            return builder instanceof SmartRequestBuilder smart ? smart.postProcessRequest(request) : request;
        }
    }

    /** Apart, so that Spring Security stays optional. */
    private static final class Security {

        static <T> Callable<T> asThisUser(Callable<T> work) {
            // Not the usual holder, which the filters clear after each request.
            SecurityContext user = TestSecurityContextHolder.getContext();
            return () -> {
                TestSecurityContextHolder.setContext(user);
                return work.call();
            };
        }
    }
}
