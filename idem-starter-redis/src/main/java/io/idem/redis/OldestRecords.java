package io.idem.redis;

import io.idem.spi.Bytes;
import io.idem.spi.OpenSearch;
import io.idem.spi.StoredRecord;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/** One search for the oldest records in doubt. The index has no order, so Redis looks at each record, and sends only those that may be among the oldest. */
final class OldestRecords {

    private final Commands redis;
    private final Function<byte[], Bytes> idOfKey;
    private final OpenSearch search;
    private final int limit;
    private final NavigableMap<OpenSearch.Place, StoredRecord> oldest = new TreeMap<>();

    OldestRecords(Commands redis, Function<byte[], Bytes> idOfKey, OpenSearch search, int limit) {
        this.redis = redis;
        this.idOfKey = idOfKey;
        this.search = search;
        this.limit = limit;
    }

    List<StoredRecord> findIn(Indexes indexes) {
        indexes.running.readPages(keys -> {
            Set<Bytes> ended = new HashSet<>();
            indexes.readTogether(keys, some -> ended.addAll(read(some)));
            return ended;
        });
        return List.copyOf(oldest.values());
    }

    /** Returns the keys whose calls have ended. */
    private List<Bytes> read(List<byte[]> keys) {
        List<Object> reply = redis.eval(Script.FIND_OLDEST, keys.toArray(byte[][]::new), arguments());
        List<Bytes> ended = new ArrayList<>();
        for (int at = 1; at < reply.size(); at += 3) {
            byte[] key = keys.get(((Long) reply.get(at)).intValue() - 1);
            if (((byte[]) reply.get(at + 1)).length == 0) {
                ended.add(Bytes.of(key));
            } else {
                offer(RecordFormat.read(
                        idOfKey.apply(key), List.of(reply.get(0), reply.get(at + 1), reply.get(at + 2))));
            }
        }
        return ended;
    }

    private void offer(StoredRecord record) {
        if (search.matches(record)) {
            oldest.put(OpenSearch.Place.of(record), record);
            if (oldest.size() > limit) {
                oldest.pollLastEntry();
            }
        }
    }

    private byte[][] arguments() {
        OpenSearch.Place after = search.after();
        return new byte[][] {
            RecordFormat.digits(after == null ? 0 : after.createdAt().toEpochMilli()),
            RecordFormat.digits(
                    oldest.size() < limit
                            ? Long.MAX_VALUE
                            : oldest.lastKey().createdAt().toEpochMilli()),
            forLua(search.operation()),
            forLua(search.text())
        };
    }

    /** Lua knows the letter case of ASCII only, so any other text is left to the application's own check. */
    private static byte[] forLua(String text) {
        return RecordFormat.utf8(text.chars().allMatch(c -> c < 128) ? text.toLowerCase(Locale.ROOT) : "");
    }
}
