package io.idem.gateway;

import java.util.concurrent.atomic.AtomicLong;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.autoconfigure.condition.ConditionalOnExpression;
import org.springframework.context.annotation.Bean;
import reactor.core.publisher.Mono;
import reactor.netty.DisposableServer;
import reactor.netty.http.server.HttpServer;

@SpringBootApplication(proxyBeanMethods = false)
public class GatewayApplication {

    public static void main(String[] arguments) {
        SpringApplication.run(GatewayApplication.class, arguments);
    }

    /** Knows nothing of keys: it makes a new order whenever it is asked. */
    @Bean(destroyMethod = "dispose")
    @ConditionalOnExpression("environment['back-end'] == null")
    DisposableServer standInBackEnd(@Value("${stand-in-port:8081}") int port) {
        AtomicLong orders = new AtomicLong();
        return HttpServer.create()
                .host("127.0.0.1")
                .port(port)
                .handle((request, response) -> request.receive()
                        .then()
                        .then(Mono.defer(() -> response.status(201)
                                .header("Content-Type", "application/json")
                                .sendString(Mono.just("{\"order\":" + orders.incrementAndGet() + "}\n"))
                                .then())))
                .bindNow();
    }
}
