package io.idem.sample.order;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.sample.support.Client;
import io.idem.sample.support.Client.Answer;
import io.idem.sample.support.Crowd;
import io.idem.sample.support.Shop;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OrderTest {

    private final Shop shop = Shop.shared();
    private final Client buyer = shop.newBuyer();
    private final Client staff = shop.as("staff");
    private final String sku = shop.newProduct(10);

    @Test
    void theLockKeepsOneBuyersOrdersOnTwoNodesUnderTheLimit() {
        shop.sql("UPDATE product SET per_buyer = 2 WHERE sku = ?", sku).update();
        List<Client> nodes = List.of(buyer, Shop.secondNode().as(buyer.account()));

        List<Answer> answers = Crowd.atOnce(
                8,
                i -> await().atMost(Duration.ofMinutes(1))
                        .pollInSameThread()
                        .pollDelay(Duration.ZERO)
                        .until(
                                () -> nodes.get(i % 2).order(sku, "key-" + i),
                                answer -> !answer.text("code").equals("resource-busy")));

        assertThat(shop.ordersOf(sku)).isEqualTo(2);
        assertThat(answers)
                .filteredOn(answer -> answer.text("code").equals("over-limit"))
                .hasSize(6);
    }

    @Test
    void oneFormUnderTwoTokensShowsItsOrderEvenIfThatTookTheLastItems() {
        String number = shop.bean(OrderNumbers.class).next();

        assertThat(buyer.checkout(form(number, "10")).location()).endsWith("/orders/" + number);
        assertThat(buyer.checkout(form(number, "10")).location()).endsWith("/orders/" + number + "?known");
        assertThat(shop.ordersOf(sku)).isOne();
    }

    @ParameterizedTest
    @CsvSource({
        "CREATED, 100000, true",
        "PAYING, 100000, true",
        "PAID, 29, true",
        "SHIPPED, 29, true",
        "PAID, 31, false",
        "CANCELLED, 0, false",
        "REFUNDED, 0, false"
    })
    void theBuyerIsAskedAboutAnOrderThatIsUnpaidOrRecent(OrderState state, int minutesAgo, boolean asked) {
        buyer.order(sku, "earlier");
        shop.sql(
                        "UPDATE shop_order SET state = ?, placed_at = DATEADD(MINUTE, ?, placed_at) WHERE sku = ?",
                        state.name(),
                        -minutesAgo,
                        sku)
                .update();

        Answer answer = buyer.checkout(form(shop.bean(OrderNumbers.class).next(), "1"));

        assertThat(answer.location()).contains(asked ? "/checkout/again" : "/orders/");
        assertThat(shop.ordersOf(sku)).isEqualTo(asked ? 1 : 2);
    }

    @Test
    void theQuestionKeepsTheQuantityAndLeavesCancelledOrdersOut() {
        String cancelled = buyer.order(sku, "cancelled").text("number");
        buyer.post("/api/orders/" + cancelled + "/cancel");
        assertThat(buyer.get("/checkout/again?sku=" + sku).body())
                .contains("Place order")
                .doesNotContain("again?");
        String open = buyer.order(sku, "open").text("number");

        String question =
                buyer.checkout(form(shop.bean(OrderNumbers.class).next(), "3")).location();

        assertThat(buyer.get(question.substring(question.indexOf("/checkout"))).body())
                .contains("You have an order of this already", open, "value=\"3\"", "name=\"seen\" value=\"2\"")
                .doesNotContain(cancelled);
    }

    @Test
    void tabsThatAllSayYesAtOnceMakeOneMoreOrder() {
        buyer.order(sku, "earlier");

        List<Answer> tabs = Crowd.atOnce(
                3, tab -> buyer.checkout(form(shop.bean(OrderNumbers.class).next(), "1") + "&seen=1"));

        assertThat(tabs)
                .filteredOn(tab -> tab.location().contains("/checkout/again"))
                .hasSize(2);
        assertThat(shop.ordersOf(sku)).isEqualTo(2);
    }

    @Test
    void somebodyElsesOrderNumberShowsNothingOfThatOrder() {
        String number = buyer.newOrder();
        Client other = shop.newBuyer();

        Answer answer = other.follow(other.checkout(form(number, "1")));

        assertThat(answer.body()).contains("cannot be used").doesNotContain(number);
        assertThat(other.get("/orders/" + number).status()).isEqualTo(404);
        assertThat(other.get("/api/orders/" + number).status()).isEqualTo(404);
        assertThat(other.post("/api/orders/" + number + "/cancel").status()).isEqualTo(404);
        assertThat(shop.ordersOf(sku)).isZero();
    }

    @Test
    void aTokenWorksOnceAndOnlyForTheBuyerItWasIssuedTo() {
        String form = form(shop.bean(OrderNumbers.class).next(), "1");
        String token = buyer.post("/idem/tokens/checkout").text("token");

        Client other = shop.newBuyer();
        assertThat(other.follow(other.checkout(form, token)).body()).contains("This form has expired");
        List<Answer> clicks = Crowd.atOnce(5, click -> buyer.checkout(form, token));

        assertThat(clicks)
                .extracting(Answer::location)
                .containsOnly(clicks.get(0).location());
        assertThat(clicks).filteredOn(Answer::replayed).hasSize(4);
        assertThat(shop.ordersOf(sku)).isOne();
    }

    @ParameterizedTest
    @CsvSource({"0, Choose a quantity", "two, Choose a quantity", "'', Choose a quantity", "11, Only 10 left"})
    void aFormThatCannotBeOrderedComesBackWithTheReason(String quantity, String reason) {
        Answer answer =
                buyer.follow(buyer.checkout(form(shop.bean(OrderNumbers.class).next(), quantity)));

        assertThat(answer.body()).contains(reason, "Place order");
        assertThat(shop.ordersOf(sku)).isZero();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {}                            | 400 | sku must not be null
            {"sku":"mug","quantity":0}    | 400 | quantity must be greater
            {"sku":"mug","quantity":1.5}  | 400 | quantity
            {"sku":"mug","qty":2}         | 400 | qty is unknown
            {"sku":                       | 400 | JSON
            {"sku":"teapot"}              | 404 | no product
            """)
    void aBadOrderNamesItsFaultAndLeavesTheKeyFree(String body, int status, String detail) {
        Answer answer = buyer.post("/api/orders", body, "Idempotency-Key", "key");

        assertThat(answer.status()).isEqualTo(status);
        assertThat(answer.text("detail")).contains(detail);
        assertThat(buyer.order(sku, "key").status()).isEqualTo(201);
    }

    @Test
    void anOrderWithoutAnAccountIsToldHowToSendOne() {
        Answer answer = shop.as("").post("/api/orders", "{}", "Accept", "application/json");

        assertThat(answer.status()).isEqualTo(401);
        assertThat(answer.text("detail")).contains("-u buyer1:demo");
    }

    @Test
    void repeatedCancellationsPutTheItemsBackOnce() {
        String order = buyer.order(sku, "key").text("number");

        assertThat(Crowd.atOnce(
                        4, i -> buyer.post("/api/orders/" + order + "/cancel").text("state")))
                .containsOnly("CANCELLED");
        assertThat(shop.stockOf(sku)).isEqualTo(10);
    }

    @Test
    void anOrderMovesOnlyAlongItsStates() {
        String order = buyer.newOrder();
        String ship = "/api/staff/orders/" + order + "/ship";

        assertThat(staff.post(ship).text("code")).isEqualTo("wrong-state");
        shop.callback("pay-" + order, order, "PAID");
        assertThat(buyer.post("/api/orders/" + order + "/cancel").text("code")).isEqualTo("wrong-state");
        assertThat(buyer.post(ship).status()).isEqualTo(403);
        assertThat(staff.post(ship).text("state")).isEqualTo("SHIPPED");
        shop.callback("late-" + order, order, "PAID");
        assertThat(shop.stateOf(order)).isEqualTo(OrderState.SHIPPED);
        shop.callback("pay-" + order, order, "REFUNDED");
        assertThat(shop.stateOf(order)).isEqualTo(OrderState.REFUNDED);
    }

    @Test
    void numbersKeepRisingWhenTheClockStepsBackAndStayUniqueWhenItLeaps() {
        AtomicLong now = new AtomicLong(1_800_000_000_000L);
        InstantSource source = () -> Instant.ofEpochMilli(now.get());
        OrderNumbers numbers = new OrderNumbers(source.withZone(ZoneOffset.UTC));

        List<String> minted = Stream.of(0, 0, 1, -5_000, 0, 6_000, -3_600_000, 3_600_000)
                .map(step -> {
                    now.addAndGet(step);
                    return numbers.next();
                })
                .toList();

        assertThat(minted).doesNotHaveDuplicates();
        assertThat(minted.subList(0, 6)).isSorted();
    }

    private String form(String number, String quantity) {
        return "number=" + number + "&sku=" + sku + "&quantity=" + quantity;
    }
}
