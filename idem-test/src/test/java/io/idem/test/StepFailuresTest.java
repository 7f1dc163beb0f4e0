package io.idem.test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idem.test.Checkout.Books;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;

class StepFailuresTest {

    private static ConfigurableApplicationContext context;
    private static Checkout checkout;
    private static Books books;

    @EnableAutoConfiguration
    static class Application {}

    @BeforeAll
    static void start() {
        context = new SpringApplicationBuilder(Application.class, Checkout.class, Checkout.Desk.class, Books.class)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .properties("idem.memory.enabled=true", "spring.application.name=tests")
                .run();
        checkout = context.getBean(Checkout.class);
        books = context.getBean(Books.class);
    }

    @AfterAll
    static void close() {
        context.close();
    }

    @Test
    void aSoundMethodPasses() {
        // docs:step-failures
        StepFailures failures = StepFailures.of(context, key -> checkout.place(key));

        failures.thenRetry((key, point) -> assertThat(books.charges(key)).isOne());
        failures.thenFinish((key, point) ->
                assertThat(books.charges(key) - books.refunds(key)).isEqualTo(books.orders(key)));
        // docs:end
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRetryFollowsAFailureAtEachPoint(boolean reactive) {
        List<String> seen = new ArrayList<>();

        placing(reactive).thenRetry((key, point) -> {
            assertThat(books.orders(key)).isOne();
            seen.add(point + ": " + books.chargeRequests(key));
        });

        // Only a lost answer sends the charge again.
        assertThat(seen)
                .containsExactly(
                        "without a failure: 1",
                        "before step 'charge': 1",
                        "in step 'charge', with its answer lost: 2",
                        "after step 'charge': 1",
                        "before step 'reserve': 1",
                        "in step 'reserve', with its answer lost: 1",
                        "after step 'reserve': 1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theFinisherBooksEachCallThatHasBegunAStep(boolean reactive) {
        Map<String, Integer> orders = new LinkedHashMap<>();

        placing(reactive).thenFinish((key, point) -> orders.put(point, books.orders(key)));

        assertThat(orders.remove("before step 'charge'")).isZero();
        assertThat(orders.values()).hasSize(6).containsOnly(1);
        assertThat(books.lastBookedOn).as("a thread without the test's request").isNotSameAs(Thread.currentThread());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void undosAreFailedToo(boolean reactive) {
        StepFailures failures = StepFailures.of(context, key -> {
            books.sellOut(key);
            place(key, reactive);
        });
        List<String> points = new ArrayList<>();

        failures.thenRetry(
                (key, point) -> assertThat(books.refunds(key)).isPositive().isEqualTo(books.charges(key)));
        failures.thenFinish((key, point) -> {
            assertThat(books.refunds(key)).isEqualTo(books.charges(key));
            points.add(point);
        });

        assertThat(points)
                .endsWith(
                        "before step 'undo of charge'",
                        "in step 'undo of charge', with its answer lost",
                        "after step 'undo of charge'");
    }

    @Test
    void aNestedCallsStepsAreFailedToo() {
        Checkout.Desk desk = context.getBean(Checkout.Desk.class);
        Map<String, Integer> orders = new LinkedHashMap<>();

        StepFailures.of(context, desk::serve).thenFinish((key, point) -> orders.put(point, books.orders(key)));

        assertThat(orders.remove("before step 'charge'")).isZero();
        assertThat(orders).containsKeys("after step 'charge'", "after step 'charge' of 'place'");
        assertThat(orders.values()).hasSize(9).containsOnly(1);
    }

    @Test
    void aMethodThatChargesTwiceIsCaughtAtItsPoint() {
        StepFailures failures = StepFailures.of(context, checkout::placeWithOwnKey);

        assertThatThrownBy(() -> failures.thenFinish(
                        (key, point) -> assertThat(books.charges(key)).isLessThan(2)))
                .isInstanceOf(AssertionError.class)
                .hasMessageContaining("at 1 of")
                .hasMessageContaining("in step 'charge', with its answer lost");
    }

    @Test
    void aCallThatStaysOpenIsSaidToBeSo() {
        StepFailures failures = StepFailures.of(context, checkout::placeWithoutRerun);

        assertThatThrownBy(() -> failures.thenRetry(
                        (key, point) -> assertThat(books.orders(key)).isOne()))
                .hasMessageContaining("with its answer lost and a retry. The call is still open");
    }

    @Test
    void aCheckThatFailsWithoutAFailureStopsAtOnce() {
        assertThatThrownBy(() -> placing(false)
                        .thenRetry((key, point) -> assertThat(books.orders(key)).isZero()))
                .hasMessageStartingWith("The check has failed without a failure.");
    }

    @Test
    void aCallWithoutAStepIsRefused() {
        StepFailures neverSubscribed = StepFailures.of(context, checkout::placeReactively);

        assertThatThrownBy(() -> neverSubscribed.thenRetry((key, point) -> {})).hasMessageContaining("block()");
    }

    @Test
    void aCallThatTakesAnotherWayIsRefused() {
        StepFailures sameKey = StepFailures.of(context, key -> checkout.place("always the same"));

        assertThatThrownBy(() -> sameKey.thenRetry((key, point) -> {}))
                .hasMessageContaining("has not come to the point \"before step 'charge'\"");
    }

    @Test
    void aContextWithoutIdemIsRefused() {
        try (GenericApplicationContext bare = new GenericApplicationContext()) {
            bare.refresh();

            assertThatThrownBy(() -> StepFailures.of(bare, key -> {})).hasMessageContaining("idem.memory.enabled");
        }
    }

    private static StepFailures placing(boolean reactive) {
        return StepFailures.of(context, key -> place(key, reactive));
    }

    private static void place(String key, boolean reactive) {
        if (reactive) {
            checkout.placeReactively(key).block();
        } else {
            checkout.place(key);
        }
    }
}
