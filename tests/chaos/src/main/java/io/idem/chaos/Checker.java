package io.idem.chaos;

import io.idem.chaos.History.Answer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Compares what the clients were told with what the database holds. It knows nothing of idem's records. */
final class Checker {

    enum Violation {
        DUPLICATE_EFFECT,
        SUCCESS_WITHOUT_ITS_EFFECT,
        DIFFERENT_SUCCESSES,
        /** Only a leased call without {@code recover} may end without a success, and only as {@code outcome-unknown}. */
        UNANSWERED,
        LOST_UPDATE
    }

    private final Map<Violation, List<String>> found = new EnumMap<>(Violation.class);

    private Checker() {}

    /**
     * Returns a line for each violation.
     *
     * @param receipts the business table's rows, by key
     * @param balances by account: what the locked calls have counted
     */
    static Map<Violation, List<String>> check(
            List<History> histories, Map<String, List<String>> receipts, List<Integer> balances) {
        Checker checker = new Checker();
        int[] payments = new int[balances.size()];
        for (History history : histories) {
            String key = history.key(() -> "never sent");
            List<String> effects = receipts.getOrDefault(key, List.of());
            checker.check(key, history, effects);
            payments[history.account] += history.kind == Kind.LOCKED ? effects.size() : 0;
        }
        for (int account = 0; account < payments.length; account++) {
            if (balances.get(account) != payments[account]) {
                checker.report(
                        Violation.LOST_UPDATE,
                        "Account %d counts %d of %d payments"
                                .formatted(account, balances.get(account), payments[account]));
            }
        }
        return checker.found;
    }

    private void check(String key, History history, List<String> effects) {
        List<Answer> answers = history.answers();
        Set<String> successes =
                answers.stream().filter(Answer::isSuccess).map(Answer::body).collect(Collectors.toSet());
        String line = history.kind + " " + key + ": rows " + effects + ", answers " + answers;
        if (effects.size() > 1) {
            report(Violation.DUPLICATE_EFFECT, line);
        }
        if (!effects.containsAll(successes)) {
            report(Violation.SUCCESS_WITHOUT_ITS_EFFECT, line);
        }
        if (successes.size() > 1) {
            report(Violation.DIFFERENT_SUCCESSES, line);
        }
        if (answers.isEmpty()
                || !answers.stream()
                        .allMatch(
                                answer -> answer.isSuccess() || (answer.isInDoubt() && history.kind == Kind.LEASED))) {
            report(Violation.UNANSWERED, line);
        }
    }

    private void report(Violation violation, String line) {
        found.computeIfAbsent(violation, first -> new ArrayList<>()).add(line);
    }
}
