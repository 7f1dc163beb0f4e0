package io.idem.tests.finishing;

import static io.idem.tests.bank.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.IdempotencyEvent.GaveUp;
import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecord.State;
import io.idem.IdempotencyRecords;
import io.idem.tests.finishing.CrashingShop.Order;
import io.idem.tests.finishing.CrashingShop.Point;
import io.idem.tests.support.Heavy;
import io.idem.tests.support.Node;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.idem.testservers.ChildJvm;
import io.idem.testservers.ChildNodes;
import io.idem.testservers.Gateway;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

/**
 * A node is killed with one call at each point of an order, and another node finishes or undoes them all. No client retries,
 * and no operator acts. One JVM holds the doomed nodes of all stores, because starting it takes most of the time.
 */
@Heavy
class CrashTest {

    private static final List<Setup> SETUPS = List.of(Setup.POSTGRES, Setup.MARIADB, Setup.REDIS);

    private static final Gateway provider = new Gateway();
    private static final Map<Setup, Node> survivors = new EnumMap<>(Setup.class);

    record Call(Setup setup, String operation, Order order) {}

    @BeforeAll
    static void crash() {
        Map<Setup, Map<String, String>> settings = new EnumMap<>(Setup.class);
        Map<String, String> forChild = new HashMap<>();
        for (Setup setup : SETUPS) {
            settings.put(setup, settingsFor(setup));
            settings.get(setup).forEach((name, value) -> forChild.put(setup + ":" + name, value));
        }
        try (ChildJvm doomed = ChildJvm.start(
                Doomed.class, List.of("-Xmx256m", "-XX:+UseSerialGC"), ChildNodes.argumentsFor(forChild))) {
            for (Setup setup : SETUPS) {
                String ready = setup + " is on port ";
                int port = Integer.parseInt(doomed.awaitLine(ready).substring(ready.length()));
                survivors.put(
                        setup,
                        Node.on(settings.get(setup)).withoutWeb().start(CrashingShop.class, ShopRig.Events.class));
                // On a busy machine a lease may lapse early, and the call would be taken over before its crash.
                ShopRig.finisherOf(survivors.get(setup)).stop();
                calls(setup).forEach(call -> send(port, call));
            }
            for (Setup setup : SETUPS) {
                eventually(() -> assertThat(calls(setup))
                        .allMatch(call -> doomed.output()
                                .contains(CrashingShop.PARKED + call.order().key())));
            }
            doomed.kill();
        }
        survivors.values().forEach(survivor -> ShopRig.finisherOf(survivor).start());
    }

    @AfterAll
    static void stop() {
        survivors.values().forEach(Node::close);
        provider.close();
    }

    @ParameterizedTest
    @FieldSource("SETUPS")
    void everyOrderEndsBookedOrRefundedUnlessARefundWouldBeUnsafe(Setup setup) {
        Node survivor = survivors.get(setup);
        IdempotencyRecords records = survivor.bean(IdempotencyRecords.class);
        List<String> forAnOperator = calls(setup)
                .filter(CrashTest::mayHaveARival)
                .map(call -> call.order().key())
                .toList();

        eventually(() -> {
            calls(setup)
                    .forEach(call -> assertThat(ledger(survivor, call.order()))
                            .as("%s", call)
                            .isEqualTo(expected(call)));
            assertThat(calls(setup)
                            .flatMap(call ->
                                    records.find(call.operation(), call.order().key(), null).stream()))
                    .filteredOn(record -> record.state() != State.DONE)
                    .extracting(IdempotencyRecord::key)
                    .containsExactlyInAnyOrderElementsOf(forAnOperator);
            assertThat(records.listInDoubt(100))
                    .extracting(IdempotencyRecord::key)
                    .containsExactlyInAnyOrderElementsOf(forAnOperator);
            assertThat(survivor.bean(ShopRig.Events.class).seen)
                    .filteredOn(GaveUp.class::isInstance)
                    .hasSameSizeAs(forAnOperator);
        });
    }

    /**
     * With Redis alone, nothing tells a dead node from a paused one that can still commit its booking. So a run that has taken
     * such a call over refunds nothing, unless the decision to undo had been stored before the crash.
     */
    private static boolean mayHaveARival(Call call) {
        return !call.setup().hasTable()
                && call.order().soldOut()
                && call.order().crashAt().compareTo(Point.ROLLED_BACK) <= 0;
    }

    record Ledger(int reserved, int charged, int booked, int refunded, int released) {}

    private static Ledger ledger(Node node, Order order) {
        return new Ledger(
                provider.charges("RESERVE" + order.key()),
                provider.charges("CHARGE" + order.key()),
                node.effects(order.key()),
                provider.charges("REFUND" + order.key()),
                provider.charges("RELEASE" + order.key()));
    }

    private static Ledger expected(Call call) {
        // Until its first step, a transactional call has written nothing that outlasts a crash.
        if (call.setup().hasTable() && call.order().crashAt() == Point.BEFORE_RESERVE) {
            return new Ledger(0, 0, 0, 0, 0);
        }
        if (mayHaveARival(call)) {
            return new Ledger(1, 1, 0, 0, 0);
        }
        return call.order().soldOut() ? new Ledger(1, 1, 0, 1, 1) : new Ledger(1, 1, 1, 0, 0);
    }

    private static Stream<Call> calls(Setup setup) {
        String prefix = setup.hasTable() ? "" : "rerun-";
        return Stream.of(prefix + "handler", prefix + "service")
                .flatMap(operation -> Stream.concat(
                        EnumSet.range(Point.BEFORE_RESERVE, Point.BOOKING_COMMITTED).stream()
                                .map(point -> call(setup, operation, point, false)),
                        Stream.concat(
                                        Stream.of(Point.CHARGE_SENT, Point.BOOKING_WRITTEN),
                                        EnumSet.range(Point.ROLLED_BACK, Point.UNDONE).stream())
                                .map(point -> call(setup, operation, point, true))));
    }

    private static Call call(Setup setup, String operation, Point point, boolean soldOut) {
        String key = String.join("-", setup.name(), operation, point.name(), soldOut ? "gone" : "kept");
        return new Call(setup, operation, new Order(key, point, soldOut));
    }

    private static void send(int port, Call call) {
        Order order = call.order();
        var unused = Request.post(port, "/" + call.operation())
                .key(order.key())
                .json("{\"key\":\"%s\",\"crashAt\":\"%s\",\"soldOut\":%s}"
                        .formatted(order.key(), order.crashAt(), order.soldOut()))
                .sendAsync();
    }

    private static Map<String, String> settingsFor(Setup setup) {
        Map<String, String> settings = setup.fresh();
        settings.put("shop.provider", provider.url(""));
        settings.put("idem.lease", "2s");
        settings.put("idem.finish.max-per-second", "1000");
        settings.put("logging.level.io.idem", "off");
        return settings;
    }

    static final class Doomed {

        private Doomed() {}

        public static void main(String[] arguments) {
            // Reading the test's own list would start a second provider in this JVM.
            for (Setup setup : List.of(Setup.POSTGRES, Setup.MARIADB, Setup.REDIS)) {
                Node.Builder node = Node.on(Map.of("shop.doomed", "true", "idem.finish.enabled", "false"))
                        // Most of the parked calls keep a connection.
                        .with("spring.datasource.hikari.maximum-pool-size", "40");
                String prefix = setup + ":";
                ChildNodes.settingsIn(arguments).forEach((name, value) -> {
                    if (name.startsWith(prefix)) {
                        node.with(name.substring(prefix.length()), value);
                    }
                });
                System.out.println(setup + " is on port "
                        + node.start(CrashingShop.class, CrashingShop.Front.class)
                                .port());
            }
        }
    }
}
