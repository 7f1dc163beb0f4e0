/** The table, on PostgreSQL, MySQL, MariaDB and H2. */
@org.jspecify.annotations.NullMarked
package io.idem.jdbc;
