package io.idem.internal.table;

import io.idem.internal.rules.NoteFormat;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.StoredRecord;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The store's steps as statements, in the application's transaction or apart from it. */
public class Rows implements IdempotencyStore {

    /** Finds the work a connection. */
    public interface Connector {
        <T> T run(Session.Work<T> work);
    }

    public final Dialect dialect;
    private final Connector connector;

    public Rows(Dialect dialect, Connector connector) {
        this.dialect = dialect;
        this.connector = connector;
    }

    public final <T> T run(Session.Work<T> work) {
        return connector.run(session -> work.on(dialect.prepare(session)));
    }

    @Override
    public ClaimResult claim(Claim claim) {
        return run(session ->
                resultOf(session, claim, dialect.insertOrRead(session, claim).orElse(null)));
    }

    /**
     * Commits the claim, and only then looks for the mark. A transactional try with the same key commits its mark, and only
     * then looks for such a claim. So however the two tries overlap, at least one of them sees the other.
     */
    final ClaimResult claimThenLook(Claim claim, Bytes markId) {
        return run(session -> {
            Dialect.Met met = dialect.insertOrReadApart(session, claim, markId);
            StoredRecord row = met.row();
            ClaimResult result = resultOf(session, claim, row);
            if (!(result instanceof ClaimResult.Won won)) {
                return result;
            }
            // A claim that has replaced an expired row has done so after the dialect's look.
            if (met.marks() != null && !Objects.requireNonNull(row).isExpired()) {
                return new ClaimResult.Won(won.at(), met.mark().orElse(null));
            }
            // On the same connection, because nothing would renew the claim during a wait for another connection.
            session.commitSoFar();
            return new ClaimResult.Won(won.at(), readMark(session, markId).orElse(null));
        });
    }

    private Optional<StoredRecord> readMark(Session session, Bytes markId) throws SQLException {
        return dialect.read(session, markId).filter(mark -> !mark.isExpired());
    }

    /** Claims in the application's transaction. It looks for the mark in {@code beside} if that transaction must not read. */
    final ClaimResult claimInTransaction(Claim claim, Bytes markId, boolean first, IdempotencyStore beside) {
        return run(session -> {
            Dialect.Met met = dialect.insertOrRead(session, claim, markId, first);
            ClaimResult result = resultOf(session, claim, met.row());
            if (!(result instanceof ClaimResult.Won won)) {
                return result;
            }
            Optional<StoredRecord> mark = met.marks() != null
                    ? met.mark()
                    : dialect.mayReadInTransaction() ? readMark(session, markId) : beside.find(markId);
            return new ClaimResult.Won(won.at(), mark.orElse(null));
        });
    }

    private ClaimResult resultOf(Session session, Claim claim, @Nullable StoredRecord row) throws SQLException {
        if (row == null) {
            return ClaimResult.BUSY;
        }
        // A claim in a transaction has no lease, so with a short retention its own row may be expired already.
        if (!row.isExpired() || (session.joined() && row.owner().equals(claim.owner()))) {
            return ClaimResult.of(claim, row);
        }
        return dialect.replace(session, claim, row.owner()) ? new ClaimResult.Won(row.readAt()) : ClaimResult.BUSY;
    }

    @Override
    public boolean takeOver(Claim claim, UUID previousOwner) {
        return run(session -> {
            // Where the transaction's snapshot does not show the record, it would not show recover the work either.
            UUID owner = dialect.read(session, claim.id())
                    .filter(row -> !row.isExpired())
                    .map(StoredRecord::owner)
                    .orElse(null);
            return claim.owner().equals(owner)
                    || (previousOwner.equals(owner) && dialect.replace(session, claim, previousOwner));
        });
    }

    @Override
    public boolean renew(Claim claim) {
        List<Object> parameters =
                new ArrayList<>(List.of(claim.lease(), claim.lifetime(), dialect.id(claim.id()), claim.owner()));
        if (claim.note() != null) {
            parameters.addAll(0, List.of(claim.note(), NoteFormat.ofRecordWith(claim.note())));
        }
        return write(claim.note() == null ? dialect.sql.renew : dialect.sql.renewWithNote, parameters);
    }

    @Override
    public boolean complete(Claim claim, @Nullable Bytes result) {
        return write(
                dialect.sql.complete,
                Arrays.<@Nullable Object>asList(result, claim.retention(), dialect.id(claim.id()), claim.owner()));
    }

    @Override
    public boolean release(Bytes id, UUID owner) {
        return write(dialect.sql.release, List.of(dialect.id(id), owner));
    }

    @Override
    public Optional<StoredRecord> find(Bytes id) {
        return read(id).filter(record -> !record.isExpired());
    }

    public final Optional<StoredRecord> read(Bytes id) {
        return run(session -> session.joined() || dialect.readsCommitted(session)
                ? dialect.readCommitted(session, id)
                : dialect.atReadCommitted(session, own -> dialect.read(dialect.prepare(own), id)));
    }

    /** Every update sets a time in microseconds, so the count is right whether a driver counts found or changed rows. A
     * claim in a transaction has no lease to renew, and nobody else can touch it, so there it does not expire. */
    public final boolean write(String sql, List<?> parameters) {
        return run(session -> session.update(session.joined() ? sql : sql + dialect.sql.andNotExpired, parameters))
                == 1;
    }
}
