package io.idem.internal.observation;

import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecords;
import java.util.List;

/** The operator's list as the gauges need it, which also says whether the finisher is going to retry a call. */
public interface OpenRecords {

    record Open(IdempotencyRecord record, boolean waitsForFinisher) {}

    List<Open> listOpen(int limit);

    /** An application's own bean cannot tell what the finisher will do, so all its records count as an operator's. */
    static OpenRecords of(IdempotencyRecords records) {
        return records instanceof OpenRecords own
                ? own
                : limit -> records.listInDoubt(limit).stream()
                        .map(record -> new Open(record, false))
                        .toList();
    }
}
