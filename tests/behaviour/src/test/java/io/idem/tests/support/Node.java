package io.idem.tests.support;

import io.idem.testservers.RunningApplication;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;

/** A Spring Boot application in this JVM, made of the given beans and {@link Effects}. */
public final class Node extends RunningApplication {

    /** Libraries on the tests' class path that a node has only if it asks for them, by their names in Boot 3 and 4. */
    public enum Extra {
        SECURITY(
                "org.springframework.boot.actuate.autoconfigure.security.servlet.ManagementWebSecurityAutoConfiguration",
                "org.springframework.boot.security.autoconfigure.SecurityAutoConfiguration",
                "org.springframework.boot.security.autoconfigure.UserDetailsServiceAutoConfiguration",
                "org.springframework.boot.security.autoconfigure.web.servlet.ServletWebSecurityAutoConfiguration",
                "org.springframework.boot.security.autoconfigure.web.servlet.SecurityFilterAutoConfiguration",
                "org.springframework.boot.security.autoconfigure.actuate.web.servlet.ManagementWebSecurityAutoConfiguration",
                "security.servlet.SecurityAutoConfiguration",
                "security.servlet.SecurityFilterAutoConfiguration",
                "security.servlet.UserDetailsServiceAutoConfiguration"),
        SESSION("session.SessionAutoConfiguration"),
        RABBIT("amqp.RabbitAutoConfiguration"),
        JETTY("org.springframework.boot.jetty.autoconfigure.servlet.JettyServletWebServerAutoConfiguration"),
        JPA(
                "orm.jpa.HibernateJpaAutoConfiguration",
                "org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration");

        private final String autoConfigurations;

        Extra(String... names) {
            autoConfigurations = String.join(",", names);
        }
    }

    private Node(ConfigurableApplicationContext context) {
        super(context);
    }

    public static Builder on(Setup setup) {
        return on(setup.fresh());
    }

    public static Builder on(Map<String, String> stores) {
        return new Builder().with(stores);
    }

    /** How many rows with this name the business table has. */
    public int effects(String name) {
        return bean(Effects.class).count(name);
    }

    public Request post(String path) {
        return Request.post(port(), path);
    }

    public static final class Builder {

        private final Map<String, Object> properties = new HashMap<>(Map.of(
                "spring.data.jpa.repositories.enabled", "false",
                "spring.data.redis.repositories.enabled", "false",
                "spring.datasource.hikari.minimum-idle", "1",
                "idem.jdbc.initialize-schema", "always",
                "idem.redis.enabled", "false"));
        private final List<Extra> without = new ArrayList<>(List.of(Extra.values()));
        private WebApplicationType web = WebApplicationType.SERVLET;

        public Builder with(Map<String, String> more) {
            properties.putAll(more);
            return this;
        }

        public Builder with(String property, String value) {
            return with(Map.of(property, value));
        }

        public Builder with(Extra... extras) {
            without.removeAll(List.of(extras));
            return this;
        }

        public Builder withoutWeb() {
            web = WebApplicationType.NONE;
            return this;
        }

        public Node start(Class<?>... beans) {
            properties.put(
                    "spring.autoconfigure.exclude",
                    without.stream()
                            .flatMap(extra -> Stream.of(extra.autoConfigurations.split(",")))
                            .map(name ->
                                    name.startsWith("org.") ? name : "org.springframework.boot.autoconfigure." + name)
                            .toList());
            return new Node(builder(Application.class, beans)
                    .web(web)
                    .properties(properties)
                    .run());
        }
    }

    @EnableAutoConfiguration
    @Import({Effects.class, SignedInOperator.class})
    static class Application {}
}
