package io.idem.autoconfigure;

import io.idem.internal.observation.Meters;
import io.idem.internal.observation.Observations;
import io.idem.internal.observation.Reporter;
import io.idem.internal.observation.StoreTimings;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** Observations and meters, each where its library is present. */
@Configuration(proxyBeanMethods = false)
@Import(Reporter.class)
class ObservationConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ObservationRegistry.class)
    @Import(Observations.class)
    static class Calls {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    @Import({StoreTimings.class, Meters.class})
    static class Metrics {}
}
