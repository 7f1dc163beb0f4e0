package io.idem.autoconfigure;

import io.idem.IdempotencyRecords;
import io.idem.internal.aop.Guards;
import io.idem.internal.catalog.Catalog;
import io.idem.internal.catalog.Counts;
import io.idem.internal.codec.Encryption;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.config.Operations;
import io.idem.internal.endpoint.ConsoleFiles;
import io.idem.internal.endpoint.CsrfTokens;
import io.idem.internal.endpoint.Desk;
import io.idem.internal.endpoint.HttpOperations;
import io.idem.internal.endpoint.IdempotencyEndpoint;
import io.idem.internal.endpoint.JmxOperations;
import io.idem.internal.endpoint.OperatorAccess;
import io.idem.internal.key.Identities;
import io.idem.internal.observation.Reporter;
import io.idem.internal.operator.Calls;
import io.idem.internal.operator.Changes;
import io.idem.internal.operator.Records;
import io.idem.internal.operator.Repairs;
import io.idem.internal.operator.ResultCheck;
import io.idem.internal.operator.ResultTypes;
import io.idem.internal.store.ChosenStores;
import java.util.Optional;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementPortType;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.EndpointAccessResolver;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;

/** What an operator reads and changes records with. */
@Configuration(proxyBeanMethods = false)
@Import({ResultTypes.class, Counts.class})
class OperatorConfiguration {

    @Bean
    Calls idemCallsForOperators(
            IdemProperties properties, ChosenStores stores, Identities identities, Operations operations) {
        return new Calls(
                stores,
                identities,
                operations.rerunWindow(),
                new Repairs(Settings.lease(properties), operations.retention()));
    }

    @Bean
    Changes idemChanges(
            Calls calls,
            ResultTypes types,
            StoredValues values,
            Encryption encryption,
            Reporter reporter,
            ApplicationContext context) {
        return new Changes(
                calls, new ResultCheck(calls, types, values, context.getClassLoader()), encryption, reporter);
    }

    @Bean
    @ConditionalOnMissingBean
    IdempotencyRecords idempotencyRecords(Changes changes) {
        return new Records(changes);
    }

    @Bean
    Catalog idemCatalog(ApplicationContext context, IdemProperties properties) {
        return new Catalog(context, properties.header());
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class Actuator {

        @Bean
        @ConditionalOnAvailableEndpoint
        IdempotencyEndpoint idempotencyEndpoint() {
            return new IdempotencyEndpoint();
        }

        @Bean
        Desk idemDesk(Changes changes, Catalog catalog, Counts counts) {
            return new Desk(changes, catalog, counts);
        }

        @Bean
        @ConditionalOnAvailableEndpoint(endpoint = IdempotencyEndpoint.class, exposure = EndpointExposure.JMX)
        JmxOperations idempotencyJmxOperations(Desk desk) {
            return new JmxOperations(desk);
        }

        @Bean
        @ConditionalOnWebApplication
        @ConditionalOnAvailableEndpoint(endpoint = IdempotencyEndpoint.class, exposure = EndpointExposure.WEB)
        HttpOperations idempotencyHttpOperations(
                Desk desk,
                IdemProperties properties,
                ApplicationContext context,
                EndpointAccessResolver access,
                ObjectProvider<ConsoleFiles> console) {
            String role = properties.operator().role().strip();
            if (role.isEmpty()) {
                throw Settings.invalid("idem.operator.role is empty, and must name the role of your operators");
            }
            return new HttpOperations(
                    desk,
                    new OperatorAccess(
                            role, ManagementPortType.get(context.getEnvironment()) == ManagementPortType.DIFFERENT),
                    access.accessFor(EndpointId.of(IdempotencyEndpoint.ID), Access.READ_ONLY) == Access.UNRESTRICTED,
                    context.getBean(Guards.class).isUnderWebFlux()
                            ? new CsrfTokens.InWebFlux()
                            : new CsrfTokens.InServlets(),
                    console.getIfAvailable(() -> name -> Optional.empty()));
        }
    }
}
