package io.idem.internal.messaging;

import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/** Fits idem into the listener containers of whichever brokers the application uses. */
@AutoConfiguration
@ConditionalOnBooleanProperty(name = "idem.enabled", matchIfMissing = true)
public final class MessagingAutoConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = Acknowledgements.RABBIT_LISTENER)
    static class Rabbit {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static RabbitContainers idemRabbitContainers(ListableBeanFactory beans) {
            return new RabbitContainers(beans);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = Acknowledgements.KAFKA_LISTENER)
    static class Kafka {

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static KafkaContainers idemKafkaContainers(ListableBeanFactory beans) {
            return new KafkaContainers(beans);
        }
    }
}
