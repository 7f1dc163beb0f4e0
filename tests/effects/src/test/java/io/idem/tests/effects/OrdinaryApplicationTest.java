package io.idem.tests.effects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idem.Idempotency;
import io.idem.IdempotencySetupException;
import io.idem.Idempotent;
import io.idem.SafeToRepeat;
import io.idem.tests.bank.Rig;
import io.idem.tests.effects.Clients.Client;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.idem.tests.support.Threads;
import io.idem.testservers.Gateway;
import io.lettuce.core.RedisCommandTimeoutException;
import jakarta.servlet.http.HttpServletRequest;
import java.net.SocketException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.aspectj.lang.annotation.Aspect;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Fallback;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ClassPathResource;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.data.redis.RedisConnectionFailureException;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.http.HttpStatus;
import org.springframework.http.converter.FormHttpMessageConverter;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.init.ResourceDatabasePopulator;
import org.springframework.kafka.KafkaException;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.test.EmbeddedKafkaBroker;
import org.springframework.kafka.test.EmbeddedKafkaKraftBroker;
import org.springframework.security.oauth2.client.AuthorizedClientServiceOAuth2AuthorizedClientManager;
import org.springframework.security.oauth2.client.InMemoryOAuth2AuthorizedClientService;
import org.springframework.security.oauth2.client.OAuth2AuthorizedClientProviderBuilder;
import org.springframework.security.oauth2.client.endpoint.RestClientClientCredentialsTokenResponseClient;
import org.springframework.security.oauth2.client.registration.ClientRegistration;
import org.springframework.security.oauth2.client.registration.InMemoryClientRegistrationRepository;
import org.springframework.security.oauth2.client.web.client.OAuth2ClientHttpRequestInterceptor;
import org.springframework.security.oauth2.core.AuthorizationGrantType;
import org.springframework.security.oauth2.core.http.converter.OAuth2AccessTokenResponseHttpMessageConverter;
import org.springframework.session.FlushMode;
import org.springframework.session.jdbc.config.annotation.web.http.EnableJdbcHttpSession;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import org.springframework.web.reactive.function.client.support.WebClientAdapter;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.service.annotation.PostExchange;
import org.springframework.web.service.invoker.HttpServiceProxyFactory;
import reactor.core.publisher.Mono;

/**
 * An application with audit rows, sessions in its database, a cache, an OAuth client, reads through Feign and a Kafka
 * listener. A deadlock or a business exception must still be retried.
 */
class OrdinaryApplicationTest {

    private static final Gateway gateway = new Gateway();
    private static final EmbeddedKafkaBroker kafka = startKafka();
    private static final Node node = Node.on(Setup.BOTH)
            .with(Clients.SETTINGS)
            .with("idem.safe-to-repeat.urls", "/search/*")
            .with("idem.safe-to-repeat.tables", "access_*")
            .start(Clients.class, Infrastructure.class, Audit.class, Prices.class, Orders.class);

    private final String key = Keys.fresh();

    @AfterAll
    static void stop() {
        node.close();
        kafka.destroy();
        gateway.close();
    }

    @Test
    void aBusinessExceptionIsRetried() {
        Request request = node.post("/orders/" + key).key(key);
        request.header("X-Fail", "true").send().is("409");

        Reply retry = request.send().is("200");

        assertThat(retry.header("Set-Cookie")).startsWith("SESSION=");
        assertThat(node.effects(key)).isOne();
        assertThat(node.bean(JdbcTemplate.class)
                        .queryForObject("SELECT count(*) FROM audit WHERE what = ?", Integer.class, key))
                .isEqualTo(2);
        assertThat(node.bean(Infrastructure.class).tokensIssued).hasValueGreaterThan(1);
    }

    @Test
    void theLoserOfADeadlockIsRetried() {
        CyclicBarrier bothHoldOne = new CyclicBarrier(2);
        node.bean(Orders.class).meetAt(bothHoldOne);
        List<Request> requests = List.of(
                node.post("/orders/" + key + "0?stock=1,2").key(key + 0),
                node.post("/orders/" + key + "1?stock=2,1").key(key + 1));
        List<Integer> first = Threads.together(2, i -> requests.get(i).send().status());
        node.bean(Orders.class).meetAt(null);

        assertThat(first).containsExactlyInAnyOrder(200, 500);
        requests.get(first.indexOf(500)).send().is("200");
        assertThat(List.of(node.effects(key + 0), node.effects(key + 1))).containsOnly(1);
    }

    @Test
    void aListenerThatFailsOnceGetsItsMessageAgain() {
        node.bean(Orders.class).publish("orders", key);

        Rig.eventually(() -> assertThat(node.effects(key)).isOne());
        assertThat(node.bean(JdbcTemplate.class)
                        .queryForObject("SELECT count(*) FROM audit WHERE what = ?", Integer.class, key))
                .isEqualTo(2);
    }

    @Test
    void aCacheOrABrokerThatTimesOutLeavesNoDoubt() {
        Idempotency.Call<String> call = node.bean(Idempotency.class).call("cached", key, null, String.class);
        for (RuntimeException failure : List.of(
                new QueryTimeoutException("Redis command timed out", new RedisCommandTimeoutException()),
                new RedisConnectionFailureException("Gone", new SocketException("Connection reset")),
                new KafkaException("Send failed", new org.apache.kafka.common.errors.TimeoutException()))) {
            assertThatThrownBy(() -> call.run(() -> {
                        throw failure;
                    }))
                    .isSameAs(failure);
        }
        assertThat(call.run(() -> "ran")).isEqualTo("ran");
    }

    @ParameterizedTest
    @ValueSource(classes = {OnAspect.class, OnPrivateMethod.class})
    void safeToRepeatStopsTheStartWhereItCannotWork(Class<?> bean) {
        assertThatThrownBy(() -> Node.on(Setup.MEMORY).withoutWeb().start(bean))
                .isInstanceOf(IdempotencySetupException.class)
                .hasMessageContainingAll(bean.getName(), "idem.safe-to-repeat.tables");
    }

    @Aspect
    @SafeToRepeat
    static class OnAspect {}

    static class OnPrivateMethod {
        @SafeToRepeat
        @SuppressWarnings("unused")
        private void write() {}
    }

    static class Audit {
        @Autowired
        private JdbcTemplate jdbc;

        // docs:safe-to-repeat
        @SafeToRepeat
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        void record(String what) {
            jdbc.update("INSERT INTO audit (what) VALUES (?)", what);
        }
        // docs:end
    }

    static class Prices {
        @Autowired
        private Clients clients;

        @Cacheable("prices")
        String of(String sku) {
            return clients.get(Client.FEIGN_WITH_BREAKER, gateway.url("/prices/" + sku));
        }
    }

    interface Scoring {
        @SafeToRepeat
        @PostExchange
        Mono<String> score(URI url);
    }

    @RestController
    static class Orders {
        private final Set<String> delivered = ConcurrentHashMap.newKeySet();
        private volatile CyclicBarrier meeting;

        @Autowired
        private ApplicationContext beans;

        @Autowired
        private JdbcTemplate jdbc;

        @Autowired
        private KafkaTemplate<String, String> messages;

        void meetAt(CyclicBarrier barrier) {
            meeting = barrier;
        }

        void publish(String topic, String order) {
            messages.send(topic, order).join();
        }

        @PostMapping("/orders/{order}")
        @Idempotent
        @Transactional
        String place(
                @PathVariable String order,
                @RequestParam(defaultValue = "") List<Integer> stock,
                HttpServletRequest request)
                throws Exception {
            request.getSession().setAttribute("last", order);
            doWhatApplicationsDo(order);
            for (int i = 0; i < stock.size(); i++) {
                jdbc.update("UPDATE stock SET sold = sold + 1 WHERE id = ?", stock.get(i));
                if (i == 0 && meeting != null) {
                    meeting.await(60, TimeUnit.SECONDS);
                }
            }
            if (request.getHeader("X-Fail") != null) {
                throw new ResponseStatusException(HttpStatus.CONFLICT);
            }
            return order;
        }

        @KafkaListener(topics = "orders")
        @Idempotent(name = "listen", key = "#order")
        @Transactional
        void listen(String order) {
            doWhatApplicationsDo(order);
            if (delivered.add(order)) {
                throw new IllegalStateException("Not yet");
            }
        }

        private void doWhatApplicationsDo(String order) {
            beans.getBean(Audit.class).record(order);
            TransactionTemplate apart = new TransactionTemplate(beans.getBean(PlatformTransactionManager.class));
            apart.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
            apart.executeWithoutResult(status -> jdbc.update("INSERT INTO access_log VALUES (?)", order));
            beans.getBean(Prices.class).of(order);
            beans.getBean("authorized", RestClient.class)
                    .post()
                    .uri(gateway.url("/search/" + order))
                    .retrieve()
                    .toBodilessEntity();
            beans.getBean(Scoring.class)
                    .score(URI.create(gateway.url("/score/" + order)))
                    .block();
            publish("mails", order);
            beans.getBean(Effects.class).add(order);
        }
    }

    @EnableCaching
    @EnableKafka
    @EnableJdbcHttpSession(flushMode = FlushMode.IMMEDIATE)
    @RestController
    static class Infrastructure {

        final AtomicInteger tokensIssued = new AtomicInteger();

        Infrastructure(DataSource source) {
            new ResourceDatabasePopulator(
                            new ClassPathResource("org/springframework/session/jdbc/schema-postgresql.sql"))
                    .execute(source);
            new JdbcTemplate(source)
                    .execute(
                            "CREATE TABLE audit (what TEXT); CREATE TABLE access_log (what TEXT);"
                                    + " CREATE TABLE stock (id INT PRIMARY KEY, sold INT); INSERT INTO stock VALUES (1, 0), (2, 0)");
        }

        /** Each token has expired by the next request. */
        @PostMapping("/oauth/token")
        Map<String, Object> token() {
            return Map.of(
                    "access_token", "t" + tokensIssued.incrementAndGet(), "token_type", "Bearer", "expires_in", 1);
        }

        @Bean
        CacheManager cacheManager(RedisConnectionFactory redis) {
            return RedisCacheManager.create(redis);
        }

        @Bean
        Scoring scoring(WebClient client) {
            return HttpServiceProxyFactory.builderFor(WebClientAdapter.create(client))
                    .build()
                    .createClient(Scoring.class);
        }

        /** Its tokens are fetched through a watched client too. */
        @Bean
        @org.springframework.context.annotation.Lazy
        @Fallback
        RestClient authorized(RestClient.Builder builder, Environment settings) {
            var registrations = new InMemoryClientRegistrationRepository(ClientRegistration.withRegistrationId("search")
                    .clientId("shop")
                    .clientSecret("secret")
                    .authorizationGrantType(AuthorizationGrantType.CLIENT_CREDENTIALS)
                    .tokenUri("http://127.0.0.1:" + settings.getProperty("local.server.port") + "/oauth/token")
                    .build());
            var tokens = new RestClientClientCredentialsTokenResponseClient();
            tokens.setRestClient(builder.clone()
                    .messageConverters(List.of(
                            new FormHttpMessageConverter(), new OAuth2AccessTokenResponseHttpMessageConverter()))
                    .build());
            var manager = new AuthorizedClientServiceOAuth2AuthorizedClientManager(
                    registrations, new InMemoryOAuth2AuthorizedClientService(registrations));
            manager.setAuthorizedClientProvider(OAuth2AuthorizedClientProviderBuilder.builder()
                    .clientCredentials(grant -> grant.accessTokenResponseClient(tokens))
                    .build());
            var interceptor = new OAuth2ClientHttpRequestInterceptor(manager);
            interceptor.setClientRegistrationIdResolver(request -> "search");
            return builder.requestInterceptor(interceptor).build();
        }

        @Bean
        KafkaTemplate<String, String> kafkaTemplate() {
            return new KafkaTemplate<>(new DefaultKafkaProducerFactory<>(
                    Map.of("bootstrap.servers", kafka.getBrokersAsString()),
                    new StringSerializer(),
                    new StringSerializer()));
        }

        @Bean
        ConcurrentKafkaListenerContainerFactory<String, String> kafkaListenerContainerFactory() {
            var factory = new ConcurrentKafkaListenerContainerFactory<String, String>();
            factory.setConsumerFactory(new DefaultKafkaConsumerFactory<>(
                    Map.of(
                            "bootstrap.servers",
                            kafka.getBrokersAsString(),
                            "group.id",
                            "shop",
                            "auto.offset.reset",
                            "earliest"),
                    new StringDeserializer(),
                    new StringDeserializer()));
            return factory;
        }
    }

    private static EmbeddedKafkaBroker startKafka() {
        EmbeddedKafkaBroker broker = new EmbeddedKafkaKraftBroker(1, 1, "orders", "mails")
                .brokerProperties(Map.of("group.initial.rebalance.delay.ms", "0", "offsets.topic.num.partitions", "1"))
                .adminTimeout(120);
        broker.afterPropertiesSet();
        return broker;
    }
}
