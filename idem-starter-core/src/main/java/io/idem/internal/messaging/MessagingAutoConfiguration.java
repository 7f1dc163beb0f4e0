package io.idem.internal.messaging;

import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.Environment;

/** Fits idem into the listener containers of whichever brokers the application uses. */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "idem.enabled", matchIfMissing = true)
public final class MessagingAutoConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = Acknowledgements.RABBIT_LISTENER)
    static class Rabbit {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static RabbitContainers idemRabbitContainers(ConfigurableListableBeanFactory beans, Environment environment) {
            return new RabbitContainers(beans, new GuardedCode(beans, environment));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = Acknowledgements.KAFKA_LISTENER)
    static class Kafka {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static KafkaContainers idemKafkaContainers(ConfigurableListableBeanFactory beans, Environment environment) {
            return new KafkaContainers(beans, new GuardedCode(beans, environment));
        }

        @Bean
        KafkaShareContainers idemKafkaShareContainers(ConfigurableListableBeanFactory beans, Environment environment) {
            return new KafkaShareContainers(beans, new GuardedCode(beans, environment));
        }
    }
}
