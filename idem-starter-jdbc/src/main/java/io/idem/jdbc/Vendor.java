package io.idem.jdbc;

import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.stream.Stream;

/** What the standard dialect must know about a kind of database. */
enum Vendor {
    POSTGRESQL("PostgreSQL|CockroachDB", "postgresql", ""),
    MYSQL("MySQL|MariaDB", "mysql", ""),
    H2("H2", "h2", ""),
    HSQLDB("HSQL Database Engine", "hsqldb", ""),
    DERBY("Apache Derby", "derby", ""),
    SQLITE("SQLite", "standard", ""),
    ORACLE("Oracle", "oracle", "SELECT SYS_EXTRACT_UTC(SYSTIMESTAMP) FROM DUAL"),
    SQL_SERVER("Microsoft SQL Server", "sqlserver", "SELECT SYSUTCDATETIME()"),
    // A count has one row, and needs no table that only some databases have.
    OTHER(".*", "standard", "SELECT CURRENT_TIMESTAMP, COUNT(*) FROM %s WHERE 1 = 0");

    private final String products;
    final String schema;

    /** Empty where statements read the clock themselves, or the database usually runs in this JVM. */
    final String clockQuery;

    Vendor(String products, String schema, String clockQuery) {
        this.products = products;
        this.schema = "schema-" + schema + ".sql";
        this.clockQuery = clockQuery;
    }

    static Vendor of(DatabaseMetaData metadata) throws SQLException {
        String product = metadata.getDatabaseProductName();
        return Stream.of(values())
                .filter(each -> product.matches(each.products))
                .findFirst()
                .orElse(OTHER);
    }

    static boolean isEmbedded(DatabaseMetaData metadata) throws SQLException {
        return String.valueOf(metadata.getURL())
                .matches("jdbc:(h2:(?!tcp:|ssl:)|hsqldb:(?!hsqls?:|https?:)|derby:(?!//)|sqlite:).*");
    }

    /** In these a reader, or any other writer of the table, waits for an uncommitted row, and cannot be made to give up. */
    boolean blocksOnUncommittedRows() {
        return this == HSQLDB || this == DERBY;
    }

    boolean hasLimitClause() {
        return this == POSTGRESQL || this == MYSQL || this == SQLITE;
    }
}
