/** The table, through an R2DBC {@code ConnectionFactory}. */
@org.jspecify.annotations.NullMarked
package io.idem.r2dbc;
