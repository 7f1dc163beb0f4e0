package io.idem.autoconfigure;

import io.idem.IdempotencyTokens;
import java.util.UUID;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

/** In a {@code @WebMvcTest} without idem nothing is guarded, but templates and controllers still ask for tokens. */
@AutoConfiguration(after = {SliceAutoConfiguration.class, IdemAutoConfiguration.class, DisabledAutoConfiguration.class})
public final class SliceTokensAutoConfiguration {

    @Bean
    @ConditionalOnMissingBean
    IdempotencyTokens idemTokens() {
        return name -> UUID.randomUUID().toString();
    }
}
