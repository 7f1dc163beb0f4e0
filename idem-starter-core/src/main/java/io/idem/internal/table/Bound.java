package io.idem.internal.table;

import io.idem.internal.store.StoredForms;
import io.idem.spi.Bytes;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A statement as a driver takes it. Its values are bytes, numbers, texts and instants. */
public record Bound(String sql, List<@Nullable Object> values) {

    private static final Pattern PARAMETER = Pattern.compile("\\?(now)?");

    public static Bound of(String sql, List<?> parameters, @Nullable Clock clock) {
        List<?> given = clock == null ? parameters : withTimes(sql, parameters, clock.instant());
        List<@Nullable Object> values = new ArrayList<>(given.size());
        given.forEach(each -> values.add(plain(each)));
        return new Bound(clock == null ? sql : sql.replace(Session.NOW, "?"), values);
    }

    private static List<?> withTimes(String sql, List<?> given, Instant exact) {
        // A column that rounded up would hold a lapsed lease for a moment.
        Instant now = exact.truncatedTo(ChronoUnit.MILLIS);
        Iterator<?> rest = given.iterator();
        List<@Nullable Object> all = new ArrayList<>();
        for (Matcher parameter = PARAMETER.matcher(sql); parameter.find(); ) {
            Object value = parameter.group(1) != null ? now : rest.next();
            all.add(value instanceof Duration duration ? now.plus(duration) : value);
        }
        return all;
    }

    public static @Nullable Object plain(@Nullable Object value) {
        if (value instanceof Optional<?> optional) {
            return plain(optional.orElse(null));
        }
        if (value instanceof Bytes bytes) {
            return bytes.array();
        }
        if (value instanceof UUID owner) {
            return StoredForms.bytesOf(owner);
        }
        return value instanceof Duration duration ? (Object) duration.toMillis() : value;
    }
}
