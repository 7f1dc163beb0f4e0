package io.idem.tests.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import jakarta.servlet.ServletContext;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.TestInstance;
import org.springframework.boot.SpringBootVersion;
import org.springframework.util.ClassUtils;

/** Cases whose subclasses each start one node. On the table the handlers' calls are transactional; on Redis, leased. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnEachServer {

    enum Server {
        TOMCAT(Setup.H2),
        JETTY(Setup.MARIADB),
        TOMCAT_LEASED(Setup.REDIS),
        JETTY_LEASED(Setup.MEMORY),
        TOMCAT_CACHED(Setup.BOTH);

        final Setup setup;

        Server(Setup setup) {
            this.setup = setup;
        }

        Node.Builder node() {
            return Node.on(setup).with("spring.threads.virtual.enabled", String.valueOf(this == TOMCAT_CACHED));
        }

        Class<?>[] beans(Class<?>... application) {
            List<Class<?>> beans = new ArrayList<>(List.of(application));
            if (this == JETTY || this == JETTY_LEASED) {
                beans.add(jetty());
            }
            return beans.toArray(Class<?>[]::new);
        }
    }

    private static Class<?> jetty() {
        String factory = SpringBootVersion.getVersion().startsWith("3")
                ? "org.springframework.boot.web.embedded.jetty.JettyServletWebServerFactory"
                : "org.springframework.boot.jetty.servlet.JettyServletWebServerFactory";
        return ClassUtils.resolveClassName(factory, null);
    }

    final Node node;

    OnEachServer(Server server, Node node) {
        this.node = node;
        // With both on the class path, it is easy to test one of them twice.
        assertThat(node.bean(ServletContext.class).getServerInfo())
                .containsIgnoringCase(server.name().split("_", 2)[0]);
    }

    @AfterAll
    void stop() {
        node.close();
    }
}
