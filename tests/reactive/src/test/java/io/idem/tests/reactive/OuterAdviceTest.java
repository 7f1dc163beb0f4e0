package io.idem.tests.reactive;

import static io.idem.tests.reactive.App.settled;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.Idempotent;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import java.time.Duration;
import java.util.List;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;

/** An aspect around a handler that times it out, or subscribes to it again. */
class OuterAdviceTest {

    @ParameterizedTest
    @EnumSource(names = {"WEBFLUX", "MONO_UNDER_MVC"})
    void aCallThatOutlastsItsRequestStillLeavesItsAnswer(Driver driver) {
        try (Site site = new Site(Setup.POSTGRES)) {
            App app = site.start(driver, Impatience.class);
            for (String path : List.of("/transactional", "/leased")) {
                Script script = Script.of("write pause");
                app.post(path, script).send().is("500");
                script.gate().open();

                Reply late = settled(app.post(path, script)).is("201 replay");

                assertThat(late.header("Location")).isEqualTo("/receipts/" + late.member("id"));
                assertThat(site.rows(script.order())).isOne();
            }
        }
    }

    @Test
    void aSecondTryWritesToTheResponseThatTheHandlerWasGiven() {
        try (Site site = new Site(Setup.POSTGRES)) {
            Request request =
                    site.start(Driver.WEBFLUX, Impatience.class, Writing.class).post("/writing", Script.of("?fail"));

            Reply first = request.send().is("202");

            assertThat(first.text()).isEqualTo("receipt");
            request.send().replays(first);
        }
    }

    @Aspect
    @Order(0)
    static class Impatience {

        @Around("execution(* *..ReactiveHandlers.*(..))")
        Object timeOut(ProceedingJoinPoint call) throws Throwable {
            return ((Mono<?>) call.proceed()).timeout(Duration.ofSeconds(2));
        }

        @Around("execution(* *..Writing.*(..))")
        Object retry(ProceedingJoinPoint call) throws Throwable {
            return ((Mono<?>) call.proceed()).retry(1);
        }
    }

    @RestController
    static class Writing {

        private final Actor actor;

        Writing(Actor actor) {
            this.actor = actor;
        }

        @PostMapping("/writing")
        @Idempotent
        Mono<Void> write(@RequestBody Script script, ServerHttpResponse response) {
            response.setStatusCode(HttpStatus.ACCEPTED);
            return actor.run(script)
                    .then(Mono.defer(() -> response.writeWith(
                            Mono.just(response.bufferFactory().wrap("receipt".getBytes(UTF_8))))));
        }
    }
}
