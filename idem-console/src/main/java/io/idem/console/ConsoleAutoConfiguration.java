package io.idem.console;

import io.idem.internal.endpoint.ConsoleFiles;
import io.idem.internal.endpoint.HttpOperations;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;

/** Hands the console's files to idem's actuator endpoint, which serves them behind its role check. */
@AutoConfiguration
@ConditionalOnWebApplication
@ConditionalOnBooleanProperty(name = "idem.enabled", matchIfMissing = true)
@ImportRuntimeHints(ConsoleAutoConfiguration.Hints.class)
public final class ConsoleAutoConfiguration {

    private static final String FOLDER = "io/idem/console/";

    @Bean
    ConsoleFiles idemConsoleFiles() {
        return name -> Optional.of(name.equals("console") ? "console.html" : name)
                .filter(file -> file.matches("console(-[a-z]+)?\\.(html|js|css|svg)"))
                .<Resource>map(
                        file -> new ClassPathResource(FOLDER + file, ConsoleAutoConfiguration.class.getClassLoader()))
                .filter(Resource::exists);
    }

    @Bean
    SmartInitializingSingleton idemConsoleExposureCheck(ListableBeanFactory beans) {
        return () -> {
            if (beans.getBeanNamesForType(HttpOperations.class).length == 0) {
                LoggerFactory.getLogger(ConsoleAutoConfiguration.class)
                        .warn(
                                "idem's console cannot be opened, because its endpoint is not exposed. Add idempotency to management.endpoints.web.exposure.include.");
            }
        };
    }

    static final class Hints implements RuntimeHintsRegistrar {

        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            for (String ending : List.of("html", "js", "css", "svg")) {
                hints.resources().registerPattern(FOLDER + "*." + ending);
            }
        }
    }
}
