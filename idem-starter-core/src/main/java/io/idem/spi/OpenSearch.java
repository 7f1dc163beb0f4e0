package io.idem.spi;

import java.time.Instant;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A search among the records in doubt, which continues where an earlier search has stopped.
 *
 * @param operation only this operation's calls and their steps; empty for all operations
 * @param text only records whose key or caller contains this text, in any letter case; empty for all records
 * @param after only records that come after this place; null to begin with the oldest record
 */
public record OpenSearch(
        String namespace,
        String operation,
        String text,
        @Nullable Place after) {

    public OpenSearch {
        namespace = Label.readable(namespace);
        operation = Label.readable(operation);
        text = Label.readable(text);
    }

    /** A record's place in the order of age. The id orders records of the same age. */
    public record Place(Instant createdAt, Bytes id) implements Comparable<Place> {

        public static Place of(StoredRecord record) {
            return new Place(record.createdAt(), record.id());
        }

        @Override
        public int compareTo(Place other) {
            int byAge = createdAt.compareTo(other.createdAt);
            return byAge != 0 ? byAge : Arrays.compareUnsigned(id.array(), other.id.array());
        }
    }

    public OpenSearch from(@Nullable Place other) {
        return new OpenSearch(namespace, operation, text, other);
    }

    /** Whether the record is one of those that are searched for. */
    public boolean matches(StoredRecord record) {
        Label label = record.label();
        return record.isInDoubt()
                && label.isCallIn(namespace)
                && (operation.isEmpty()
                        || label.operation().equals(operation)
                        || label.operation().startsWith(operation + "#"))
                && (text.isEmpty() || containsText(label.key()) || containsText(label.caller()))
                && (after == null || Place.of(record).compareTo(after) > 0);
    }

    private boolean containsText(String candidate) {
        return candidate.toLowerCase(Locale.ROOT).contains(text.toLowerCase(Locale.ROOT));
    }
}
