package io.idem.simulation;

import io.idem.internal.effect.Effect;
import io.idem.internal.effect.Frame;
import io.idem.internal.rules.Trace;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.transaction.support.TransactionTemplate;

/** One run's ways to the provider and to its database. */
final class Clients {

    /** An exception without a stack, which would cost more than the rest of a run. */
    @SuppressWarnings("serial")
    static class Failure extends RuntimeException {
        Failure() {
            super(null, null, true, false);
        }
    }

    /** The provider has refused the request. */
    @SuppressWarnings("serial")
    static final class Declined extends Failure {}

    /** The booking has failed for a reason of the application's own. */
    @SuppressWarnings("serial")
    static final class SoldOut extends Failure {}

    private static final Effect.Name BOOKING = new Effect.Name("write to booking", "");

    private final World world;
    private final Node node;
    private final String card;
    private Instant meantAt;

    Clients(World world, Node node, String card) {
        this.world = world;
        this.node = node;
        this.card = card;
        this.meantAt = world.clock.now();
    }

    /** Like a provider's SDK: idem sees nothing, and a lost reply is an exception that says nothing. */
    String throughSdk(String action, String key) {
        String id = node.at(
                action,
                () -> world.provider.act(action, card, key, meantAt),
                applied -> applied ? new Failure() : new Declined());
        if (id == null) {
            throw new Declined();
        }
        return id;
    }

    /** A refund through the SDK. */
    void takeBack(String key, String entry) {
        boolean accepted = node.at(
                "take back " + entry, () -> world.provider.takeBack(entry, key, meantAt), applied -> new Failure());
        if (!accepted) {
            throw new Failure();
        }
    }

    /** Like a {@code RestClient}, which reports each request to idem. A lost reply arrives as a 500. */
    String watched(String action, String key) {
        Frame frame = node.frame();
        Effect request = frame.request(
                new Effect.Name("POST " + action, ""),
                List.of(Stream.ofNullable(key).toList()));
        request.begin();
        try {
            String id = throughSdk(action, key);
            request.answered(Trace.ofStatus(200));
            return id;
        } catch (Failure failure) {
            request.answered(Trace.ofStatus(failure instanceof Declined ? 402 : 500));
            throw failure;
        }
    }

    Optional<String> lookUp(String action) {
        return node.at(
                "look up " + action,
                () -> {
                    meantAt = world.clock.now();
                    return world.provider.lookUp(action);
                },
                applied -> new Failure());
    }

    /** Joins the open transaction, or has one of its own. */
    String book(String... entries) {
        return new TransactionTemplate(node.transactionManager).execute(status -> {
            TransactionManager.Connection connection = TransactionManager.current(world.database);
            connection.writes.add(node.frame().writeInTransaction(BOOKING));
            Database.Booking booking = new Database.Booking("receipt of " + node, card, List.of(entries));
            node.at("insert booking", () -> insert(booking, connection.transaction), applied -> new SoldOut());
            return booking.receipt();
        });
    }

    private boolean insert(Database.Booking booking, Database.Transaction transaction) {
        if (!transaction.isAlive()) {
            throw new DataAccessResourceFailureException("The connection is closed");
        }
        if (world.soldOut) {
            throw new SoldOut();
        }
        if (world.scenario.needsUniqueIndex()) {
            if (!world.database.bookings.isEmpty()) {
                throw new DuplicateKeyException("The order is booked");
            }
            if (world.database.open.stream().anyMatch(other -> !other.booked.isEmpty())) {
                throw new DataAccessResourceFailureException("The wait for another booking has timed out");
            }
        }
        return transaction.booked.add(booking);
    }

    Optional<String> findBooking() {
        return node.at(
                "select booking",
                () -> world.database.bookings.stream()
                        // Such a booking may have no record, so only the booking itself can say whose request it was.
                        .filter(booking -> !world.scenario.needsUniqueIndex()
                                || booking.card().equals(card))
                        .map(Database.Booking::receipt)
                        .findFirst(),
                applied -> new Failure());
    }
}
