package io.idem.chaos;

import java.util.List;
import java.util.Map;

/**
 * What a run has left.
 *
 * @param receipts the business table's rows, by key
 * @param balances by account: what the locked calls have counted
 * @param charges the gateway's ledger, by key
 * @param reached how often the applications have reported each milestone
 */
record Outcome(
        Map<String, List<String>> receipts,
        List<Integer> balances,
        Map<String, List<String>> charges,
        Map<Milestone, Long> reached) {

    List<String> receiptsOf(History history) {
        return receipts.getOrDefault(history.key(), List.of());
    }

    List<String> chargesOf(History history) {
        return charges.getOrDefault(history.key(), List.of());
    }
}
