package io.idem.internal.table;

import io.idem.IdempotencySetupException;
import io.idem.internal.store.Rehearsal;
import io.idem.spi.Claim;
import io.idem.spi.StoreException;
import io.idem.spi.StoredRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.sql.SQLException;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;

/**
 * Makes and checks the table at start-up.
 *
 * @param starter {@code jdbc} or {@code r2dbc}
 */
public record Schema(Dialect dialect, String starter) {

    private static final String DEFAULT_TABLE = "idem_record";

    public static void requirePlainName(String table, String starter) {
        if (!table.matches("\\w+(\\.\\w+)?")) {
            throw new IdempotencySetupException(
                    "idem." + starter + ".table is '" + table + "', which is not a plain table name.",
                    "Use letters, digits and underscores, with a schema and a dot before them if needed.");
        }
    }

    /** The DDL's place in its starter's jar. */
    public String resource() {
        return "io/idem/" + starter + "/" + dialect.schema();
    }

    /** The DDL for the table's name. */
    public Resource ddl() {
        String table = dialect.sql.table;
        String indexPrefix = table.substring(table.indexOf('.') + 1);
        String script = script().replace(DEFAULT_TABLE + " ", "\0 ").replace(DEFAULT_TABLE, indexPrefix);
        return new ByteArrayResource(script.replace("\0", table).getBytes(StandardCharsets.UTF_8));
    }

    public Session read(Session session) throws SQLException {
        dialect.prepare(session).execute("SELECT " + dialect.sql.row + " FROM " + dialect.sql.table + " WHERE 1 = 0");
        return session;
    }

    public IdempotencySetupException unreadable(Exception failure) {
        return new IdempotencySetupException(
                "idem cannot read its table " + dialect.sql.table + ": " + failure.getMessage(),
                "Set idem." + starter + ".initialize-schema=always, or add " + resource() + " from idem-starter-"
                        + starter + (script().equals(shipped()) ? "" : ", with a text id,") + " to your migrations:\n\n"
                        + script(),
                failure);
    }

    /** Every kind of statement that a call or the purge sends, in a transaction that the caller rolls back. */
    public void rehearse(Session joined) throws SQLException {
        Session session = dialect.prepare(joined);
        Rehearsal.on(new Rows(dialect, new Rows.Connector() {
            @Override
            public <T> T run(Session.Work<T> work) {
                try {
                    return work.on(session);
                } catch (SQLException e) {
                    throw StoreException.notApplied("The statement has failed", e);
                }
            }
        }));
        Reservations reservations = dialect.reservations();
        if (reservations != null) {
            Claim claim = Rehearsal.claim();
            reservations.reserve(session, claim, claim.id());
            reservations.insert(session, claim, StoredRecord.State.DONE, null);
        }
        dialect.lockExpired(session, 1);
    }

    public IdempotencySetupException refused(Exception failure, String advice) {
        return new IdempotencySetupException(
                "The database refuses idem's statements: "
                        + NestedExceptionUtils.getMostSpecificCause(failure).getMessage(),
                "Let the user select, insert, update and delete in " + dialect.sql.table
                        + ", on a server that takes writes." + advice,
                failure);
    }

    private String script() {
        return dialect.adapt(shipped());
    }

    private String shipped() {
        try {
            return new ClassPathResource(resource(), Schema.class.getClassLoader())
                    .getContentAsString(StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
