package io.idem.jdbc;

import io.idem.internal.table.Dialect;
import io.idem.internal.table.InnoDbDialect;
import io.idem.internal.table.Row;
import io.idem.internal.table.Session;
import io.idem.internal.table.Statements;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.StoredRecord;
import java.sql.SQLException;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * Plain statements for a table behind a sharding layer, which parses each one and routes it by the id. A local
 * transaction does not span databases, so the record is never written in the application's. No claim is then ever left
 * uncommitted, and nothing here has to avoid waiting for one.
 */
final class ShardedDialect extends Dialect {

    private static final String LOCK_NOT_AVAILABLE = "55P03";

    private final Dialect shards;
    private final String insertIfAbsent;

    ShardedDialect(Dialect shards) {
        super(shards.sql.withFormatColumnAs(formatColumn(shards)));
        this.shards = shards;
        // Not "id = id": the layer refuses to update the column that it routes by.
        insertIfAbsent = sql.insert
                + (shards instanceof InnoDbDialect
                        ? " ON DUPLICATE KEY UPDATE format = format"
                        : " ON CONFLICT DO NOTHING");
    }

    /** ShardingSphere's parser for PostgreSQL takes the bare word for a keyword. */
    private static String formatColumn(Dialect shards) {
        return shards instanceof InnoDbDialect ? "format" : "\"format\"";
    }

    /** Turns the DDL of one database into that of a shard. */
    @Override
    public String adapt(String ddl) {
        return ddl.replaceFirst("(?m)^( +id +)\\S+ +", "$1VARCHAR(64) ")
                .replaceFirst("(?m)^( +)format ", "$1" + formatColumn(shards) + " ");
    }

    @Override
    public String schema() {
        return shards.schema();
    }

    /** No call is transactional here, so a mark names only steps, and is read when its record is taken over. */
    @Override
    public Met insertOrReadApart(Session session, Claim bid, Bytes markId) throws SQLException {
        return new Met(insertOrRead(session, bid).orElse(null), List.of());
    }

    @Override
    public <T> T atReadCommitted(Session session, Session.Work<T> work) throws SQLException {
        // Only InnoDB needs the level, and behind PostgreSQL's poolers a session's setting would stay for others.
        return shards instanceof InnoDbDialect
                ? session.atReadCommitted(false, work)
                : Connections.inOwnTransaction(JdbcSession.connectionOf(session), work);
    }

    @Override
    public boolean joinsTransactions() {
        return false;
    }

    /** ShardingSphere routes only by values that are {@link Comparable}, which bytes are not. */
    @Override
    public Object id(Bytes id) {
        return id.hex();
    }

    @Override
    public Bytes id(Row row) throws SQLException {
        return Bytes.of(HexFormat.of().parseHex(row.text(1)));
    }

    @Override
    public Instant time(Row row, int column) throws SQLException {
        return shards.time(row, column);
    }

    @Override
    public Object time(Instant time) {
        return shards.time(time);
    }

    @Override
    public Optional<StoredRecord> insertOrRead(Session session, Claim bid) throws SQLException {
        List<Object> parameters = Statements.newRow(bid);
        parameters.set(0, id(bid.id()));
        session.update(insertIfAbsent, parameters);
        return read(session, bid.id());
    }

    @Override
    public boolean replace(Session session, Claim bid, UUID previousOwner) throws SQLException {
        List<Object> parameters = Statements.replacement(bid, previousOwner);
        parameters.set(parameters.size() - 2, id(bid.id()));
        return session.update(sql.replace + "WHERE " + sql.replaceable, parameters) == 1;
    }

    /** A layer that also splits reads from writes sends a locking read to the primary. */
    @Override
    public Optional<StoredRecord> read(Session session, Bytes id) throws SQLException {
        return session.first(sql.select + " FOR UPDATE", List.of(id(id)), this::record);
    }

    /**
     * ShardingSphere cannot parse PostgreSQL's SKIP LOCKED, so there a node that meets another's batch leaves the round
     * to it. Waiting could deadlock across databases, where no server would notice.
     */
    @Override
    public List<Bytes> lockExpired(Session session, int limit) throws SQLException {
        if (shards instanceof InnoDbDialect) {
            return super.lockExpired(session, limit);
        }
        try {
            return session.query(firstRows(sql.selectExpired) + " FOR UPDATE NOWAIT", List.of(limit), row -> id(row));
        } catch (SQLException e) {
            if (!LOCK_NOT_AVAILABLE.equals(e.getSQLState())) {
                throw e;
            }
            JdbcSession.connectionOf(session).rollback();
            return List.of();
        }
    }

    @Override
    public Optional<UUID> holdOwner(Session session, Claim claim) {
        return Optional.empty();
    }
}
