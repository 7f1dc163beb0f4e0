package io.idem.simulation;

import io.idem.spi.Bytes;
import io.idem.spi.StoredRecord;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The application's database: its bookings, idem's rows, and the transactions that are open on it. */
final class Database {

    /** The receipt is unique to the run that has booked. */
    record Booking(String receipt, String card, List<String> entries) {}

    final Map<Bytes, StoredRecord> rows = new LinkedHashMap<>();
    final List<Booking> bookings = new ArrayList<>();
    final List<Transaction> open = new ArrayList<>();

    private final boolean takesSnapshots;

    Database(boolean takesSnapshots) {
        this.takesSnapshots = takesSnapshots;
    }

    Transaction begin(Node node) {
        Transaction transaction = new Transaction(node, takesSnapshots ? new LinkedHashMap<>(rows) : rows);
        open.add(transaction);
        return transaction;
    }

    void dropConnections() {
        open.clear();
    }

    void dropConnectionsOf(Node node) {
        open.removeIf(transaction -> transaction.node == node);
    }

    final class Transaction {

        final Node node;

        /** What it reads where it has not written. */
        final Map<Bytes, StoredRecord> snapshot;

        /** A null value is a deleted row. */
        final Map<Bytes, StoredRecord> written = new LinkedHashMap<>();

        final Set<Bytes> locked = new HashSet<>();
        final Set<Bytes> held = new HashSet<>();
        final List<Booking> booked = new ArrayList<>();

        private Transaction(Node node, Map<Bytes, StoredRecord> snapshot) {
            this.node = node;
            this.snapshot = snapshot;
        }

        boolean isAlive() {
            return open.contains(this);
        }

        /** False if its connection has been dropped. */
        boolean commit() {
            if (!open.remove(this)) {
                return false;
            }
            written.forEach((id, record) -> rows.compute(id, (key, old) -> record));
            bookings.addAll(booked);
            return true;
        }

        void rollBack() {
            open.remove(this);
        }
    }
}
