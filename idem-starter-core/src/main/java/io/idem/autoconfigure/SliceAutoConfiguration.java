package io.idem.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.context.annotation.Import;

/** Brings idem into a {@code @WebMvcTest} or a {@code @WebFluxTest} that asks for the memory store. Other slices start without idem. */
@AutoConfiguration
@ConditionalOnBooleanProperty("idem.memory.enabled")
@Import({AopAutoConfiguration.class, IdemAutoConfiguration.class})
public final class SliceAutoConfiguration {}
