package io.idem.simulation;

import io.idem.IdempotencyException;
import io.idem.IdempotencyRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.TransactionException;

/** The stores, the provider and the nodes of one history. */
final class World {

    /** A success that a client has had. */
    record Answer(String card, String receipt) {}

    /** Shorter than a third of a lease, so that no lease of a live node lapses. */
    private static final Duration TICK = Duration.ofSeconds(3);

    /** Enough for a lease that is renewed while its last write fails, and then for that lease to lapse. */
    private static final int TICKS_FOR_LEASES = 5;

    final Scenario scenario;
    final Clock clock = new Clock();
    final Provider provider = new Provider(clock);
    final Redis redis = new Redis(clock);
    final Database database;
    final Table table;
    final List<Answer> answers = new ArrayList<>();

    Guarding guarding;
    boolean soldOut;

    /** Whether some run has ended with the application's own no, after which the finisher stops. */
    boolean someRunSaidNo;

    /** The node whose client has been told that the item is sold out, unless another client's node has acted since. */
    private Node toldNo;

    private final List<Node> clients = new ArrayList<>();

    /** The clients' nodes since whose start another client has asked for the order too. */
    private final Set<Node> overtaken = new HashSet<>();

    private final List<Node> finishers = new ArrayList<>();
    private final List<Node> nodes = new ArrayList<>();
    private final List<Node> requests = new ArrayList<>();

    /** Null unless the history is played in order to be shown. */
    private final List<String> events;

    World(Scenario scenario, List<String> events) {
        this.scenario = scenario;
        this.guarding = scenario.guarding();
        this.events = events;
        this.database = new Database(scenario.stores() == Stores.TABLE_WITH_SNAPSHOTS);
        this.table = new Table(clock, database, scenario.stores() == Stores.TABLE_WITH_RESERVATIONS);
    }

    /** Returns the node that has taken the request. */
    Node send(String card, Map<Integer, Fault> faults) {
        Node node = newNode("node", faults);
        Application application = new Application(this, node);
        requests.add(node);
        clients.add(node);
        node.start(() -> {
            try {
                String receipt = application.order(card);
                node.requireAlive();
                answers.add(new Answer(card, receipt));
                log(() -> node + " answers with the " + receipt);
            } catch (IdempotencyException | Clients.Failure | DataAccessException | TransactionException expected) {
                node.requireAlive();
                if (expected instanceof Clients.SoldOut && scenario.hasFinishAfter() && !overtaken.contains(node)) {
                    toldNo = node;
                    Ledger.require(
                            scenario.needsUniqueIndex() || finishers.stream().noneMatch(this::hasBooked),
                            "a client is told no, and the finisher has booked");
                }
                log(() -> node + " fails with " + expected.getClass().getSimpleName());
            } catch (Throwable e) {
                node.requireAlive();
                throw new AssertionError("The client has got " + e, e);
            }
        });
        return node;
    }

    /** Returns the node whose finisher has looked. */
    Node finish(Map<Integer, Fault> faults) {
        Node node = newNode("finisher", faults);
        boolean mustNotBook = toldNo != null;
        requests.add(node);
        finishers.add(node);
        node.start(new Application(this, node)::finishDueCalls);
        Ledger.require(!mustNotBook || !hasBooked(node), "the finisher has booked for a client who was told no");
        return node;
    }

    private boolean hasBooked(Node node) {
        return database.bookings.stream().anyMatch(booking -> booking.receipt().equals("receipt of " + node));
    }

    void noteActivityOf(Node node) {
        if (scenario.hasFinishAfter() && clients.contains(node)) {
            clients.stream().filter(other -> other != node).forEach(overtaken::add);
            toldNo = node == toldNo ? toldNo : null;
        }
    }

    void operate(Consumer<Operator> change, Map<Integer, Fault> faults) {
        Node node = newNode("operator", faults);
        Operator operator = new Operator(this, new Application(this, node).records());
        node.start(() -> change.accept(operator));
    }

    /** A node that has paused halfway would not know of an operator's refund. */
    void whenNoNodeIsPaused(Consumer<Operator> change) {
        if (paused().isEmpty()) {
            change.accept(new Operator(this, new Application(this, newNode("operator", Map.of())).records()));
        }
    }

    List<IdempotencyRecord> listOpenCalls() {
        return new Application(this, newNode("checker", Map.of())).records().listInDoubt(10);
    }

    private Node newNode(String role, Map<Integer, Fault> faults) {
        Node node = new Node(this, role + " " + (nodes.size() + 1), faults);
        nodes.add(node);
        return node;
    }

    List<Node> paused() {
        return nodes.stream().filter(Node::isPaused).toList();
    }

    boolean hasPausedRequest() {
        return requests.stream().anyMatch(Node::isPaused);
    }

    void waitAMoment() {
        clock.advance(TICK);
        nodes.forEach(Node::tick);
    }

    void waitForLeases() {
        for (int i = 0; i < TICKS_FOR_LEASES; i++) {
            waitAMoment();
        }
    }

    void waitFor(Duration time) {
        waitForLeases();
        clock.advance(time);
        waitAMoment();
    }

    /** No more faults come, every node goes on to its end, and every lease of a dead node lapses. */
    void calmDown() {
        nodes.forEach(Node::stopFaults);
        paused().forEach(Node::wake);
        waitForLeases();
    }

    boolean isLogged() {
        return events != null;
    }

    void log(Supplier<String> event) {
        if (events != null) {
            events.add(event.get());
        }
    }
}
