package io.idem.internal.table;

import io.idem.spi.Bytes;
import java.sql.SQLException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A row of a result, through whichever driver. Columns count from 1. */
public interface Row {

    @FunctionalInterface
    interface Mapper<T> {
        T map(Row row) throws SQLException;
    }

    byte @Nullable [] bytesOrNull(int column) throws SQLException;

    /** Empty for null, which is how Oracle stores an empty text. */
    String text(int column) throws SQLException;

    int number(int column) throws SQLException;

    <T> T object(int column, Class<T> type) throws SQLException;

    /** Empty for null, likewise. */
    default byte[] bytes(int column) throws SQLException {
        return Objects.requireNonNullElse(bytesOrNull(column), Bytes.EMPTY.array());
    }
}
