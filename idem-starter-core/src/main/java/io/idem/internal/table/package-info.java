/** The table's SQL and steps, which the JDBC and R2DBC starters share. */
@org.jspecify.annotations.NullMarked
package io.idem.internal.table;
