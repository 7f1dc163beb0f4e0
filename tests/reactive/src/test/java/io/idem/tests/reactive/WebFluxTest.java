package io.idem.tests.reactive;

import static io.idem.tests.reactive.App.settled;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.Idempotent;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Future;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.CacheControl;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseCookie;
import org.springframework.http.ResponseEntity;
import org.springframework.http.codec.multipart.FilePart;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.stereotype.Controller;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RequestPart;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import org.springframework.web.reactive.result.view.RedirectView;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What is particular to WebFlux's handlers, routes and connections. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class WebFluxTest {

    private final Site site = new Site(Setup.POSTGRES)
            .with("idem.http.rules[0].paths", "/ruled/**")
            .with("idem.http.max-request-size", "3MB")
            .with("idem.tenant.header", "Tenant");
    private final App app = site.start(Driver.WEBFLUX, Handlers.class, Services.class);

    @AfterAll
    void stop() {
        site.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/transactional", "/leased", "/ruled/function", "/ruled/mono", "/service"})
    void aClientThatLeavesGetsTheAnswerOnItsRetry(String path) throws Exception {
        Script script = Script.of("write pause charge");
        try (Socket client = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
            client.getOutputStream()
                    .write(head(path, script.order(), script.json().length())
                            .concat(script.json())
                            .getBytes(UTF_8));
            script.gate().awaitReached();
        }
        await().until(() -> Handlers.cancelled.contains(script.order()));
        script.gate().open();

        assertThat(settled(app.post(path, script)).isReplay()).isTrue();
        assertThat(site.rows(script.order())).isOne();
        assertThat(site.gateway.charges(script.order())).isOne();
    }

    @Test
    void anUploadThatBreaksOffRunsNothing() throws Exception {
        String key = Keys.fresh();
        try (Socket client = new Socket(InetAddress.getLoopbackAddress(), app.port())) {
            client.getOutputStream()
                    .write(head("/any", key, 200_000)
                            .concat("x".repeat(100_000))
                            .getBytes(UTF_8));
        }
        await().until(() -> Handlers.cancelled.contains(key));

        app.post("/any").key(key).json("{}").send().is("200");
    }

    private static String head(String path, String key, int length) {
        return "POST %s HTTP/1.1\r\nHost: shop\r\nContent-Type: application/json\r\nIdempotency-Key: %s\r\nContent-Length: %d\r\n\r\n"
                .formatted(path, key, length);
    }

    @ParameterizedTest
    @CsvSource({
        "/empty, 204",
        "/own, 202",
        "/list, 200",
        "/events, 200",
        "/lazy, 200",
        "/redirect, 303",
        "/large, 200",
        "/ruled/function, 201",
        "/ruled/mono, 201",
        "/ruled/plain, 200"
    })
    void anyKindOfResponseIsReplayed(String path, String status) {
        Script script = Script.of("write");

        Reply first = app.post(path, script).send().is(status);
        Reply again = app.post(path, script).send().replays(first);

        assertThat(again.header("Own")).isEqualTo(first.header("Own")).isEqualTo(path.equals("/own") ? "header" : "");
        assertThat(first.header("Set-Cookie")).isEqualTo(path.equals("/own") ? "a=b" : "");
        assertThat(again.header("Set-Cookie")).isEmpty();
        assertThat(again.header("Filtered")).isNotEmpty().isNotEqualTo(first.header("Filtered"));
        assertThat(site.rows(script.order())).isEqualTo(path.equals("/ruled/plain") ? 0 : 1);
    }

    @Test
    void aRuleLeavesARequestWithoutAKeyAloneAndFreesACleanFailure() {
        Script script = Script.of("write");
        Script failing = Script.of("?fail write");

        app.post("/ruled/function").json(script.json()).send().is("201");
        app.post("/ruled/mono").json(script.json()).send().is("201");
        app.post("/ruled/function", failing).send().is("500");
        app.post("/ruled/function", failing).send().is("201");

        assertThat(site.rows(script.order())).isEqualTo(2);
    }

    @Test
    void theHandlerStillReadsFormsAndUploadsAndTheKeyMayBeAField() {
        String form = "name=%C3%A9&_idem_key=" + Keys.fresh();
        String upload = "--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a\"\r\n\r\n"
                + "x".repeat(300_000) + "\r\n--b--\r\n";

        for (String path : List.of("/form", "/form?read-by-filter")) {
            String own = form + path.length();
            Reply first = app.post(path).form(own).send().is("200");
            assertThat(first.text()).startsWith("é");
            app.post(path).form(own).send().replays(first);
        }
        Request request = app.post("/upload").key(Keys.fresh()).body("multipart/form-data; boundary=b", upload);
        assertThat(request.send().is("200").text()).isEqualTo("300000");
        request.send().is("200 replay");
    }

    @Test
    void limitsHold() {
        app.post("/any")
                .key(Keys.fresh())
                .body("text/plain", new byte[(3 << 20) + 1])
                .send()
                .is("413 request-too-large");
        app.post("/any")
                .key(Keys.fresh())
                .chunked("text/plain", new byte[(3 << 20) + 1])
                .send()
                .is("413 request-too-large");

        for (String path : List.of("/large?size=2000000", "/secret")) {
            Request request = app.post(path, Script.of("write"));
            assertThat(request.send().is("200").bytes()).hasSize(path.equals("/secret") ? 6 : 2_000_000);
            request.send().is("409 result-not-kept");
        }
    }

    @Test
    void aRefusalPassesTheCatchAllOfAnyHandler() {
        Script script = Script.of("write");

        for (String path : List.of("/own", "/service")) {
            app.post(path).json(script.json()).send().is("400 key-missing");
            assertThat(app.post(path)
                            .json(script.json())
                            .header("Accept", "text/html,*/*;q=0.8")
                            .send()
                            .is("400")
                            .text())
                    .contains("Whitelabel");
        }
    }

    @Test
    void aRepeatThatCanNoLongerBeBoundIsNotToldThatItWasRejected() {
        Instant soon = Instant.now().plusSeconds(3);
        Request request = app.post("/booking").key(Keys.fresh()).json("{\"at\":\"" + soon + "\"}");
        request.send().is("200");

        await().until(() -> Instant.now().isAfter(soon));

        request.send().is("409 result-not-kept");
        app.post("/booking")
                .key(Keys.fresh())
                .json("{\"at\":\"" + soon + "\"}")
                .send()
                .is("400");
    }

    @Test
    void tenantsShareNoKeyAlsoInAService() {
        Script script = Script.of("write");

        for (String tenant : List.of("north", "south")) {
            Request request = app.post("/service", script).header("Tenant", tenant);
            Reply first = request.send().is("200");
            request.send().replays(first);
        }

        assertThat(site.rows(script.order())).isEqualTo(2);
    }

    @Test
    void callsAreObserved() {
        Request request = app.post("/list", Script.of("write"));
        Handlers.observed.clear();

        request.send();
        request.send();

        assertThat(Handlers.observed).containsExactly("ran", "replayed");
    }

    record Booking(@Future Instant at) {}

    @Controller
    static class Handlers {

        static final Set<String> cancelled = ConcurrentHashMap.newKeySet();
        static final List<String> observed = new CopyOnWriteArrayList<>();

        private final Actor actor;
        private final Services services;

        Handlers(Actor actor, Services services) {
            this.actor = actor;
            this.services = services;
        }

        @Bean
        static WebFilter filter() {
            return (exchange, chain) -> {
                exchange.getResponse().getHeaders().set("Filtered", String.valueOf(System.nanoTime()));
                Mono<?> before =
                        "read-by-filter".equals(exchange.getRequest().getURI().getQuery())
                                ? exchange.getFormData()
                                : Mono.empty();
                return before.then(chain.filter(exchange))
                        .doFinally(end -> cancelled.add(String.valueOf(
                                exchange.getRequest().getHeaders().getFirst("Idempotency-Key"))));
            };
        }

        @Bean
        static ObservationRegistry observations() {
            ObservationRegistry registry = ObservationRegistry.create();
            registry.observationConfig().observationHandler(new ObservationHandler<>() {
                @Override
                public boolean supportsContext(Observation.Context context) {
                    return "idem.calls".equals(context.getName());
                }

                @Override
                public void onStop(Observation.Context context) {
                    observed.add(context.getLowCardinalityKeyValue("outcome").getValue());
                }
            });
            return registry;
        }

        @Bean
        static RouterFunction<ServerResponse> routes(Actor actor) {
            return RouterFunctions.route()
                    .POST(
                            "/ruled/function",
                            request -> request.bodyToMono(Script.class)
                                    .flatMap(actor::run)
                                    .flatMap(answer -> ServerResponse.status(answer.getStatusCode())
                                            .bodyValue(answer.getBody())))
                    .build();
        }

        @PostMapping("/ruled/mono")
        @Transactional
        Mono<ResponseEntity<Script.Receipt>> ruled(@RequestBody Mono<Script> script) {
            return script.flatMap(actor::run);
        }

        @PostMapping("/ruled/plain")
        @ResponseBody
        String plain() {
            return String.valueOf(System.nanoTime());
        }

        @PostMapping("/service")
        @ResponseBody
        Mono<Script.Receipt> service(@RequestBody Script script) {
            return Mono.delay(Duration.ofMillis(1)).flatMap(later -> services.byHeader(script));
        }

        @PostMapping("/empty")
        @ResponseBody
        @ResponseStatus(HttpStatus.NO_CONTENT)
        @Idempotent
        @Transactional
        Mono<Void> empty(@RequestBody Script script) {
            return actor.run(script).then();
        }

        @PostMapping("/own")
        @Idempotent
        @Transactional
        Mono<Void> own(@RequestBody Script script, ServerHttpResponse response) {
            response.setStatusCode(HttpStatus.ACCEPTED);
            response.getHeaders().set("Own", "header");
            response.addCookie(ResponseCookie.from("a", "b").build());
            return response.writeWith(actor.run(script)
                    .map(answer ->
                            response.bufferFactory().wrap(answer.getBody().id().getBytes(UTF_8))));
        }

        @PostMapping("/list")
        @ResponseBody
        @Idempotent
        @Transactional
        Flux<Script.Receipt> list(@RequestBody Script script) {
            return actor.run(script).map(ResponseEntity::getBody).cache().repeat(2);
        }

        @PostMapping(path = "/events", produces = "text/event-stream")
        @ResponseBody
        @Idempotent
        Flux<Script.Receipt> events(@RequestBody Script script) {
            return list(script);
        }

        @PostMapping("/lazy")
        @Idempotent
        @Transactional
        Mono<ResponseEntity<Flux<Script.Receipt>>> lazy(@RequestBody Script script) {
            return Mono.just(ResponseEntity.ok(list(script)));
        }

        @PostMapping("/redirect")
        @Idempotent
        @Transactional
        Mono<RedirectView> redirect(@RequestBody Script script) {
            return actor.run(script)
                    .map(answer ->
                            new RedirectView("/receipts/" + answer.getBody().id()));
        }

        @PostMapping("/large")
        @ResponseBody
        @Idempotent
        Mono<byte[]> large(@RequestBody Script script, @RequestParam(defaultValue = "900000") int size) {
            byte[] bytes = new byte[size];
            ThreadLocalRandom.current().nextBytes(bytes);
            return actor.run(script).thenReturn(bytes);
        }

        @PostMapping("/secret")
        @Idempotent
        Mono<ResponseEntity<String>> secret() {
            return Mono.just(
                    ResponseEntity.ok().cacheControl(CacheControl.noStore()).body("secret"));
        }

        @PostMapping("/form")
        @ResponseBody
        @Idempotent
        Mono<String> form(ServerWebExchange exchange) {
            return exchange.getFormData().map(fields -> fields.getFirst("name") + System.nanoTime());
        }

        @PostMapping("/upload")
        @ResponseBody
        @Idempotent
        Mono<String> upload(@RequestPart FilePart file) {
            return file.content()
                    .map(buffer -> {
                        int size = buffer.readableByteCount();
                        DataBufferUtils.release(buffer);
                        return size;
                    })
                    .reduce(Integer::sum)
                    .map(String::valueOf);
        }

        @PostMapping("/booking")
        @ResponseBody
        @Idempotent
        Mono<String> book(@Valid @RequestBody Booking booking) {
            return Mono.just("booked");
        }
    }
}
