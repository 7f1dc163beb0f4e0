package io.idem.tests.cost;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;

/** Counts the threads that requests create, whatever else goes on in this JVM. */
@Order(Ordered.HIGHEST_PRECEDENCE)
class ThreadCounter implements Filter {

    private final AtomicInteger created = new AtomicInteger();

    @SuppressWarnings("ThreadLocalUsage") // Each application has its own count.
    private final ThreadLocal<Boolean> inRequest = new InheritableThreadLocal<>() {
        @Override
        protected Boolean childValue(Boolean parent) {
            created.addAndGet(parent ? 1 : 0);
            return false;
        }
    };

    int take() {
        return created.getAndSet(0);
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse response, FilterChain chain)
            throws IOException, ServletException {
        inRequest.set(true);
        try {
            chain.doFilter(request, response);
        } finally {
            inRequest.remove();
        }
    }
}
