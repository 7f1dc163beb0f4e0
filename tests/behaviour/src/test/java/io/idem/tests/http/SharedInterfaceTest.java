package io.idem.tests.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.Idempotent;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.support.RestClientAdapter;
import org.springframework.web.service.annotation.PostExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;

/** One interface declares the endpoint for its controller and for its clients. */
class SharedInterfaceTest {

    @ParameterizedTest
    @ValueSource(strings = {"true", "false"})
    void theControllerIsGuardedAndTheClientIsLeftAlone(String proxyTargetClass) {
        try (Node server = Node.on(Setup.MEMORY)
                        .with("spring.aop.proxy-target-class", proxyTargetClass)
                        .start(Server.class);
                Node client = Node.on(Setup.MEMORY)
                        .with("payments.port", String.valueOf(server.port()))
                        .withoutWeb()
                        .start(Client.class)) {
            Payments payments = client.bean(Payments.class);
            String key = Keys.fresh();

            assertThat(payments.pay(key)).isEqualTo(payments.pay(key)).isNotEqualTo(payments.pay(Keys.fresh()));
        }
    }

    @Controller
    interface Payments {
        @PostExchange("/pay")
        @Idempotent
        @ResponseBody
        String pay(@RequestHeader("Idempotency-Key") String key);
    }

    static class Server implements Payments {
        @Override
        public String pay(String key) {
            return Keys.fresh();
        }
    }

    static class Client {
        @Bean
        Payments payments(@Value("${payments.port}") int port) {
            return HttpServiceProxyFactory.builderFor(
                            RestClientAdapter.create(RestClient.create("http://127.0.0.1:" + port)))
                    .build()
                    .createClient(Payments.class);
        }
    }
}
