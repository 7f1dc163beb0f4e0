package io.idem.tests.effects;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.autoconfigure.IdemAutoConfiguration;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;

class WebFluxTest {

    @Test
    void aPathRuleStopsTheStart() {
        new ReactiveWebApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(IdemAutoConfiguration.class))
                .withPropertyValues("idem.memory.enabled=true", "idem.http.rules[0].paths=/**")
                .run(context -> assertThat(context).getFailure().hasMessageContaining("WebFlux"));
    }
}
