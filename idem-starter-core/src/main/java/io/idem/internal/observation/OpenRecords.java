package io.idem.internal.observation;

import io.idem.IdempotencyRecord;
import java.util.List;

/** The operator's list as the gauges need it, which also says whether the finisher is going to retry a call. */
public interface OpenRecords {

    record Open(IdempotencyRecord record, boolean waitsForFinisher) {}

    List<Open> listOpen(int limit);
}
