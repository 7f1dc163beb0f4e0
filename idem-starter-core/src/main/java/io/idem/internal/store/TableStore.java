package io.idem.internal.store;

import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.Label;
import io.idem.spi.SearchableStore;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import io.idem.spi.TransactionalStore;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** idem's own table. It signs tokens in place of storing them, and may stand behind a routing data source. */
public interface TableStore extends TransactionalStore, SearchableStore {

    /** The table in the database that this thread is routed to now, for use from any thread. */
    TableStore pinned();

    /**
     * The table in each database that calls may have reached, on this node or another, each as {@link #pinned} gives it. A
     * router does not say which of its targets are replicas, so those are among them, and so are databases that are down.
     */
    default List<TableStore> inEachDatabase() {
        return List.of(pinned());
    }

    /** Tells the databases behind one routing data source apart; empty where there is one database. */
    String route();

    /**
     * Whether idem knows the database that {@link #route} names to be this call's. If not, only the table may answer:
     * a copy elsewhere could be another tenant's.
     */
    boolean knowsItsDatabase();

    /** Whether one transaction's write keeps out all others, so that nothing could be written beside its claim. */
    boolean hasOneWriter();

    /** Whether {@link #reserve} can succeed. */
    boolean canReserve();

    /**
     * A claim in the new transaction on this thread that writes no row. If it wins, all other claims are busy until that
     * transaction ends, which must not commit without {@link #insertReserved}.
     *
     * @return null if this transaction, or this id, needs a claim that writes
     */
    @Nullable
    ClaimResult reserve(Claim claim, Bytes markId);

    /** Writes the record for a reservation. A claimed one gets the claim's lease. */
    void insertReserved(Claim claim, StoredRecord.State state, @Nullable Bytes result);

    /**
     * Writes the done record for a reservation in one round trip with the transaction's commit. Returns false, and does
     * nothing, if this transaction does not allow that.
     *
     * @param whenRefused is called during the commit if the database refuses the record. The commit then rolls back, and throws
     */
    default boolean insertWithCommit(Claim claim, @Nullable Bytes result, Consumer<StoreException> whenRefused) {
        return false;
    }

    /** The time in the one database that all nodes agree on. */
    Instant now();

    /** Keeps the candidate there for ever, unless a secret has this id already. Returns the one that is kept. */
    Bytes secret(Bytes id, Label label, Bytes candidate);
}
