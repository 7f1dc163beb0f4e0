package io.idem.tests.reactive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import io.github.resilience4j.spring6.circuitbreaker.configure.CircuitBreakerConfiguration;
import io.github.resilience4j.spring6.circuitbreaker.configure.CircuitBreakerConfigurationProperties;
import io.idem.Idempotency;
import io.idem.IdempotencyCallerResolver;
import io.idem.IdempotencyException.KeyReused;
import io.idem.IdempotencyTenantResolver;
import io.idem.Idempotent;
import io.idem.ReactiveIdempotency;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.ResponseEntity;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.access.prepost.PostAuthorize;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.ReactiveAuthenticationManager;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableReactiveMethodSecurity;
import org.springframework.security.config.annotation.web.reactive.EnableWebFluxSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.authority.SimpleGrantedAuthority;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.context.WebApplicationContext;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.filter.reactive.ServerWebExchangeContextFilter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

/** Who calls, and the application's own advice around a reactive guard. */
class CallersTest {

    private static final Set<String> payers = ConcurrentHashMap.newKeySet();

    @Test
    void eachUserHasItsOwnKeysAndMethodSecuritySeesEachRepeat() {
        try (Site site = new Site(Setup.POSTGRES)) {
            App app = site.start(Driver.WEBFLUX, Secured.class, SecuredHandlers.class);
            Script script = Script.of("write");
            payers.addAll(List.of("anna", "ben"));

            for (String path : List.of("/paying", "/checked")) {
                Reply annas = as("anna", app.post(path, script)).send().is("200");
                Reply bens = as("ben", app.post(path, script)).send().is("200");
                assertThat(bens.text()).isNotEqualTo(annas.text());
                as("anna", app.post(path, script)).send().replays(annas);
            }
            as("anna", app.post("/business", script)).send().is("201");
            as("ben", app.post("/business", script)).send().is("422 key-reused");
            String token = as("anna", app.post("/idem/tokens/form")).send().member("token");
            as("ben", app.post("/token")).key(token).json(script.json()).send().is("400 token-invalid");
            as("anna", app.post("/token")).key(token).json(script.json()).send().is("201");

            Script impatient = Script.of("sdk-charge pause");
            AtomicInteger timeOuts = new AtomicInteger();
            app.bean(SecuredHandlers.class)
                    .service(impatient)
                    .timeout(Duration.ofMillis(50))
                    .doOnError(failure -> {
                        if (timeOuts.incrementAndGet() == 6) {
                            impatient.gate().open();
                        }
                    })
                    .retry(100)
                    .contextWrite(ReactiveSecurityContextHolder.withAuthentication(
                            new TestingAuthenticationToken("anna", "", "pay")))
                    .block();
            assertThat(site.gateway.charges(impatient.order())).isOne();

            payers.remove("anna");
            as("anna", app.post("/paying", script)).send().is("403");
            as("anna", app.post("/checked", script)).send().is("403");
            assertThat(site.rows(script.order())).isEqualTo(6);
        }
    }

    private static Request as(String user, Request request) {
        return request.header(
                "Authorization",
                "Basic " + Base64.getEncoder().encodeToString((user + ":" + Keys.fresh()).getBytes(UTF_8)));
    }

    @ParameterizedTest
    @EnumSource(names = {"WEBFLUX", "MONO_UNDER_MVC"})
    void aResolverIsAskedWhereItCanSeeTheRequestThoughTheServiceIsReachedOnAnotherThread(Driver driver) {
        try (Site site = new Site(Setup.POSTGRES)) {
            App app = site.startBare(driver, Services.class, ByApiKey.class);
            Script script = Script.of("write");

            Reply first =
                    app.post("/later", script).header("Merchant", "one").send().is("200");
            app.post("/later", script).header("Merchant", "two").send().is("200");
            app.post("/later", script).header("Merchant", "one").send().replays(first);

            assertThat(site.rows(script.order())).isEqualTo(2);
        }
    }

    @Test
    void eachCallOfABatchHasTheTenantThatItsContextNamesAndBlockingCodeIsRefused() {
        try (Site site = new Site(Setup.POSTGRES)) {
            App app = site.startBare(Driver.WEBFLUX, Services.class, Batches.class);
            Script script = Script.of("write");

            assertThat(app.bean(Batches.class)
                            .payFor(script, List.of("north", "south"))
                            .collectList()
                            .block())
                    .hasSize(2)
                    .doesNotHaveDuplicates();

            assertThatThrownBy(() -> app.bean(Idempotency.class).run("a", "key", null, () -> {}))
                    .hasMessageContaining("cannot tell its tenant");
        }
    }

    static class Batches {

        private final Services services;

        Batches(Services services) {
            this.services = services;
        }

        @Bean
        static IdempotencyTenantResolver tenants() {
            return () -> ReactiveIdempotency.currentContext().getOrDefault("tenant", null);
        }

        @Idempotent(name = "batch", key = "#script.order")
        Flux<Script.Receipt> payFor(Script script, List<String> tenants) {
            return Flux.fromIterable(tenants)
                    .concatMap(tenant -> services.pay(script).contextWrite(Context.of("tenant", tenant)));
        }
    }

    @Test
    void aBreakersFallbackTakesFailuresAndNoRefusalsAndAnAspectRunsOnce() {
        try (Site site = new Site(Setup.POSTGRES)) {
            App app = site.startBare(
                    Driver.WEBFLUX,
                    CircuitBreakerConfigurationProperties.class,
                    CircuitBreakerConfiguration.class,
                    Broken.class,
                    Counting.class);
            Broken service = app.bean(Broken.class);

            assertThat(service.pay("key", -1).block()).isEqualTo("fallback");
            assertThat(service.pay("key", 1).repeat(1).collectList().block()).containsExactly("paid", "paid");
            assertThatThrownBy(service.pay("key", 2)::block).isInstanceOf(KeyReused.class);

            assertThat(app.bean(Counting.class).calls).hasValue(2);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @EnableWebFluxSecurity
    @EnableReactiveMethodSecurity
    static class Secured {

        @Bean
        ReactiveAuthenticationManager anybody() {
            return tried -> Mono.just(UsernamePasswordAuthenticationToken.authenticated(
                    tried.getName(),
                    "",
                    payers.contains(tried.getName()) ? List.of(new SimpleGrantedAuthority("pay")) : List.of()));
        }

        @Bean
        SecurityWebFilterChain chain(ServerHttpSecurity http) {
            return http.csrf(csrf -> csrf.disable())
                    .httpBasic(basic -> {})
                    .authorizeExchange(all -> all.anyExchange().authenticated())
                    .build();
        }
    }

    @RestController
    static class SecuredHandlers {

        private final Actor actor;

        SecuredHandlers(Actor actor) {
            this.actor = actor;
        }

        @ExceptionHandler(AccessDeniedException.class)
        void passOn(AccessDeniedException denied) {
            throw denied;
        }

        @PostMapping("/paying")
        @PreAuthorize("hasAuthority('pay')")
        @Idempotent
        @Transactional
        Mono<Script.Receipt> paying(@RequestBody Script script) {
            return actor.run(script).map(ResponseEntity::getBody);
        }

        @PreAuthorize("hasAuthority('pay')")
        @Idempotent(name = "secured", key = "#script.order")
        @Transactional
        Mono<Script.Receipt> service(Script script) {
            return paying(script);
        }

        @PostMapping("/checked")
        @PostAuthorize("hasAuthority('pay') and !returnObject.declined")
        @Idempotent
        @Transactional
        Mono<Script.Receipt> checked(@RequestBody Script script) {
            return paying(script);
        }
    }

    @RestController
    static class ByApiKey {

        private final Services services;

        ByApiKey(Services services) {
            this.services = services;
        }

        @Bean
        static IdempotencyCallerResolver merchants(ApplicationContext context) {
            return context instanceof WebApplicationContext
                    ? () -> ((ServletRequestAttributes) RequestContextHolder.currentRequestAttributes())
                            .getRequest()
                            .getHeader("Merchant")
                    : resolver();
        }

        // docs:reactive-resolver
        static IdempotencyCallerResolver resolver() {
            return () -> ServerWebExchangeContextFilter.getExchange(ReactiveIdempotency.currentContext())
                    .map(exchange -> exchange.getRequest().getHeaders().getFirst("Merchant"))
                    .orElse(null);
        }
        // docs:end

        @PostMapping("/later")
        Mono<Script.Receipt> later(@RequestBody Script script) {
            return Mono.delay(Duration.ofMillis(5)).flatMap(later -> services.byHeader(script));
        }
    }

    static class Broken {

        @CircuitBreaker(name = "payments", fallbackMethod = "fallback")
        @Idempotent(name = "broken", key = "#key")
        public Mono<String> pay(String key, int cents) {
            return cents < 0 ? Mono.error(new IllegalArgumentException()) : Mono.just("paid");
        }

        public Mono<String> fallback(String key, int cents, Throwable failure) {
            return Mono.just("fallback");
        }
    }

    @Aspect
    static class Counting {

        final AtomicInteger calls = new AtomicInteger();

        @Around("execution(* *..Broken.pay(..))")
        Object count(ProceedingJoinPoint call) throws Throwable {
            calls.incrementAndGet();
            return call.proceed();
        }
    }
}
