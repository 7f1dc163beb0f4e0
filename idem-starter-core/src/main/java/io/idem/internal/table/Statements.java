package io.idem.internal.table;

import io.idem.internal.rules.NoteFormat;
import io.idem.spi.Claim;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** The SQL that all databases share, given the table's name and how to say "now" and "so many milliseconds from now". */
public final class Statements {

    public static final String COLUMNS =
            "id, format, state, owner, fingerprint, audience, namespace, operation, idem_key,"
                    + " caller, trace_id, created_at, lease_until, expires_at, result";

    public final String table;
    public final String now;

    /** The columns, and the clock to judge them by. */
    public final String row;

    /** One value for each column, from {@link #newRow}. */
    public final String values;

    public final String insert;
    public final String select;
    public final String selectOwner;

    /** Takes {@link #replacement}; the dialect adds the WHERE clause. */
    public final String replace;

    /** Takes the id and the previous owner. */
    public final String replaceable;

    public final String renew;

    /** A running row keeps its note where a done one has its result. */
    public final String renewWithNote;

    /** Changes a row without ending or starting its lease. */
    public final String prolong;

    public final String complete;
    /** No result is empty, so that stands for one that is to follow. A state does where empty may be stored as null. */
    public final String completeAhead;

    public final String release;

    /** These take the new owner, the id and the old owner. */
    public final String eraseDone;

    public final String eraseRunning;
    public final String selectByCaller;
    public final String selectInDoubt;

    /** Takes the namespace and the operation of idem's own rows. More conditions and an order may follow. */
    final String selectAnyInDoubt;

    public final String selectByKey;
    public final String selectExpired;

    /** To append to a write's condition. */
    public final String andNotExpired;

    public final String delete;

    private final String later;
    private final String inNamespace;

    public Statements(String table, String now, String later) {
        this(table, now, later, "format");
    }

    private Statements(String table, String now, String later, String formatColumn) {
        String columns = COLUMNS.replace("format", formatColumn);
        this.later = later;
        this.table = table;
        this.now = now;
        // Only here can the database be one that takes an empty text for null, and needs to be told a parameter's type.
        boolean portable = now.equals(Session.NOW);
        inNamespace = portable ? "(namespace = ? OR namespace IS NULL)" : "namespace = ?";
        row = columns + ", " + (portable ? "COALESCE(" + now + ", created_at)" : now) + " AS read_at";
        values = "?, ?, 'running', ?, ?, ?, ?, ?, ?, ?, ?, %s, %s, %s, ?".formatted(now, later, later);
        insert = "INSERT INTO %s (%s) VALUES (%s)".formatted(table, columns, values);
        select = "SELECT %s FROM %s WHERE id = ?".formatted(row, table);
        selectOwner = "SELECT owner FROM %s WHERE id = ?".formatted(table);
        // MySQL assigns from left to right, so created_at must be chosen before expires_at changes.
        replace = """
                UPDATE %s SET created_at = CASE WHEN expires_at <= %s THEN %2$s ELSE created_at END, %4$s = ?, \
                state = 'running', owner = ?, fingerprint = ?, audience = ?, namespace = ?, \
                operation = ?, idem_key = ?, caller = ?, trace_id = ?, lease_until = %3$s, expires_at = %3$s, result = ? \
                """.formatted(table, now, later, formatColumn);
        replaceable = "id = ? AND owner = ? AND (expires_at <= %s OR (state = 'running' AND lease_until <= %1$s))"
                .formatted(now);
        renew = "UPDATE %s SET lease_until = %s, expires_at = %2$s WHERE id = ? AND owner = ? AND state = 'running'"
                .formatted(table, later);
        prolong = "UPDATE %s SET expires_at = %s WHERE id = ? AND owner = ?".formatted(table, later);
        renewWithNote = renew.replace(" SET ", " SET result = ?, " + formatColumn + " = ?, ");
        complete =
                "UPDATE %s SET %s = %d, state = 'done', result = ?, lease_until = %s, expires_at = %s WHERE id = ? AND owner = ?"
                        .formatted(table, formatColumn, StoredRecord.FORMAT, now, later);
        completeAhead = portable ? complete.replace("'done'", "'ahead'") : complete;
        String erase = "UPDATE %s SET owner = ?, idem_key = '', caller = '', trace_id = ''".formatted(table);
        eraseDone = erase + ", result = NULL WHERE id = ? AND owner = ? AND state <> 'running'";
        eraseRunning = erase + " WHERE id = ? AND owner = ? AND state = 'running'";
        selectByCaller = "SELECT id FROM %s WHERE %s AND caller LIKE ? ESCAPE '!'".formatted(table, inNamespace);
        release = "DELETE FROM %s WHERE id = ? AND owner = ?".formatted(table);
        selectAnyInDoubt = """
                SELECT %s FROM %s WHERE state = 'running' AND lease_until <= %s AND expires_at > %3$s \
                AND %4$s AND operation <> ?\
                """.formatted(row, table, now, inNamespace);
        selectInDoubt = selectAnyInDoubt + " ORDER BY lease_until";
        selectByKey =
                "SELECT %s FROM %s WHERE %s AND operation = ? AND idem_key = ? AND expires_at > %s ORDER BY created_at"
                        .formatted(row, table, inNamespace, now);
        andNotExpired = " AND expires_at > " + now;
        selectExpired = "SELECT id FROM %s WHERE expires_at <= %s ORDER BY expires_at".formatted(table, now);
        delete = "DELETE FROM %s WHERE id = ?".formatted(table);
    }

    /** For a dialect that binds its times. */
    public static Statements withBoundTimes(String table) {
        return new Statements(table, Session.NOW, "?");
    }

    public Statements withFormatColumnAs(String spelling) {
        return new Statements(table, now, later, spelling);
    }

    /** Takes the two ends of a range of expiries as durations from now, the namespace, and so many operations. */
    String selectDue(int operations) {
        // "state = 'running'" would invite the planner to use the index of running rows, and to read every open call.
        return """
                SELECT %s FROM %s WHERE expires_at > %s AND expires_at <= %3$s AND state NOT IN ('done', 'ahead') \
                AND lease_until <= %4$s AND %5$s AND operation IN (%6$s) ORDER BY expires_at\
                """.formatted(
                        row, table, later, now, inNamespace, String.join(", ", Collections.nCopies(operations, "?")));
    }

    public static List<Object> newRow(Claim claim) {
        List<Object> parameters = new ArrayList<>(14);
        parameters.add(claim.id());
        addClaim(parameters, claim);
        return parameters;
    }

    public static List<Object> replacement(Claim claim, UUID previousOwner) {
        List<Object> parameters = new ArrayList<>(14);
        addClaim(parameters, claim);
        parameters.add(claim.id());
        parameters.add(previousOwner);
        return parameters;
    }

    private static void addClaim(List<Object> parameters, Claim claim) {
        Label label = claim.label();
        parameters.addAll(List.of(
                NoteFormat.ofRecordWith(claim.note()),
                claim.owner(),
                claim.fingerprint(),
                claim.audience(),
                label.namespace(),
                label.operation(),
                label.key(),
                label.caller(),
                label.traceId(),
                claim.lease(),
                claim.lifetime()));
        parameters.add(Optional.ofNullable(claim.note()));
    }
}
