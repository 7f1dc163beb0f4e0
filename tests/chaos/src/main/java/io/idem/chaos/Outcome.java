package io.idem.chaos;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What a run has left.
 *
 * @param receipts the business table's rows, by key
 * @param balances by account: what the locked calls have counted
 * @param charges the gateway's ledger, by key
 * @param listed the keys of the calls that idem lists as open
 * @param reached how often the applications have reported each milestone
 */
record Outcome(
        Map<String, List<String>> receipts,
        List<Integer> balances,
        Map<String, List<String>> charges,
        Set<String> listed,
        Map<Milestone, Long> reached) {

    List<String> receiptsOf(History history) {
        return receipts.getOrDefault(history.key(), List.of());
    }

    /** Those that have not been refunded. */
    List<String> chargesOf(History history) {
        return standing(history.key());
    }

    List<String> reservationsOf(History history) {
        return standing(history.key() + Charges.RESERVATION);
    }

    /** How often each of an order's charges and reservations has been refunded. */
    IntStream refundsOf(History history) {
        return Stream.of(history.key(), history.key() + Charges.RESERVATION)
                .flatMap(name -> entries(name).stream())
                .mapToInt(charge -> entries(LedgerGateway.refundOf(charge)).size());
    }

    private List<String> standing(String name) {
        return entries(name).stream()
                .filter(charge -> entries(LedgerGateway.refundOf(charge)).isEmpty())
                .toList();
    }

    private List<String> entries(String name) {
        return charges.getOrDefault(name, List.of());
    }
}
