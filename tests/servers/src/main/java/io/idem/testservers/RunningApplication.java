package io.idem.testservers;

import org.springframework.boot.Banner;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** A Spring Boot application in this JVM. Each test module extends this class with the helpers for its own beans. */
public abstract class RunningApplication implements AutoCloseable {

    private final ConfigurableApplicationContext context;

    protected RunningApplication(ConfigurableApplicationContext context) {
        this.context = context;
    }

    /** Begins an application that takes a free loopback port and stops at once. Any later setting overrides these. */
    protected static SpringApplicationBuilder builder(Class<?> configuration, Class<?>... beans) {
        return new SpringApplicationBuilder(configuration)
                .sources(beans)
                .bannerMode(Banner.Mode.OFF)
                .registerShutdownHook(false)
                .properties(
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate",
                        "spring.application.name=tests");
    }

    public final ConfigurableApplicationContext context() {
        return context;
    }

    public final <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    public final int port() {
        return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    @Override
    public final void close() {
        context.close();
    }
}
