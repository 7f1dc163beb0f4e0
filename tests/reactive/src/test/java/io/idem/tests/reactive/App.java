package io.idem.tests.reactive;

import static org.awaitility.Awaitility.await;

import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.testservers.ChildNodes;
import io.idem.testservers.RunningApplication;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.stream.Stream;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.util.ClassUtils;

/** A node that runs on the web stack of one {@link Driver}. */
final class App extends RunningApplication {

    private App(ConfigurableApplicationContext context) {
        super(context);
    }

    static App start(Driver driver, Map<String, String> settings, Class<?>... beans) {
        SpringApplicationBuilder builder = builder(Application.class, beans)
                .web(driver == Driver.WEBFLUX ? WebApplicationType.REACTIVE : WebApplicationType.SERVLET)
                .properties("spring.reactor.netty.shutdown-quiet-period=0s")
                .properties(Map.<String, Object>copyOf(settings));
        if (driver == Driver.WEBFLUX) {
            // Spring Boot would prefer the Tomcat that the other drivers need.
            Class<?> netty = Stream.of("web.embedded.netty", "reactor.netty")
                    .map(place -> "org.springframework.boot." + place + ".NettyReactiveWebServerFactory")
                    .filter(name -> ClassUtils.isPresent(name, null))
                    .map(name -> ClassUtils.resolveClassName(name, null))
                    .findFirst()
                    .orElseThrow();
            builder.initializers(context -> ((GenericApplicationContext) context).registerBean(netty));
        }
        return new App(builder.run());
    }

    /** Starts a node with the scripted handlers, in a JVM of its own. The driver is followed by settings and their values. */
    public static void main(String[] arguments) {
        Driver driver = Driver.valueOf(arguments[0]);
        Map<String, String> settings = ChildNodes.settingsIn(Arrays.copyOfRange(arguments, 1, arguments.length));
        ChildNodes.announce(start(driver, settings, handlersOf(driver)));
    }

    static Class<?> handlersOf(Driver driver) {
        return driver == Driver.BLOCKING ? BlockingHandlers.class : ReactiveHandlers.class;
    }

    Request post(String path) {
        return Request.post(port(), path);
    }

    Request post(String path, Script script) {
        return script.sentTo(port(), path);
    }

    /** The first reply that is not a passing refusal. */
    static Reply settled(Request request) {
        return await().atMost(Duration.ofMinutes(1))
                .pollDelay(Duration.ZERO)
                .pollInSameThread()
                .until(request::send, reply -> reply.header("Retry-After").isEmpty());
    }

    @EnableAutoConfiguration
    static class Application {}
}
