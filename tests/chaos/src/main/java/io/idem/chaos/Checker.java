package io.idem.chaos;

import io.idem.chaos.History.Answer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Compares what the clients were told with the database and the gateway's ledger. Of idem it sees only the list of open calls. */
final class Checker {

    enum Violation {
        DUPLICATE_EFFECT,
        DUPLICATE_CHARGE,
        BOOKING_WITHOUT_ITS_CHARGE,
        /** And its client was not told that the outcome is unknown. */
        CHARGE_WITHOUT_ITS_BOOKING,
        /** It has no booking, and an operator would not see it. */
        CHARGE_NOT_LISTED,
        DUPLICATE_REFUND,

        /** An order has a reservation and no booking, or a booking and no reservation. */
        HALF_AN_ORDER,

        /** An order is still open, though the finisher has had its time. */
        LEFT_FOR_AN_OPERATOR,

        SUCCESS_WITHOUT_ITS_EFFECT,
        DIFFERENT_SUCCESSES,
        /** A call may end without a success only as {@code outcome-unknown}, and only if its kind allows that. */
        UNANSWERED,
        LOST_UPDATE,
        /** A fault can catch each client in one call, and no more. */
        MORE_DOUBT_THAN_FAULTS,
        MILESTONE_NOT_REACHED
    }

    private final Map<Violation, List<String>> found = new EnumMap<>(Violation.class);
    private final Options options;
    private final Outcome outcome;

    private Checker(Options options, Outcome outcome) {
        this.options = options;
        this.outcome = outcome;
    }

    /** Returns a line for each violation. */
    static Map<Violation, List<String>> check(Options options, List<History> histories, Outcome outcome) {
        Checker checker = new Checker(options, outcome);
        histories.forEach(checker::checkKey);
        checker.checkBalances(histories);
        checker.checkDoubt(histories);
        checker.checkMilestones();
        return checker.found;
    }

    private void checkKey(History history) {
        List<String> rows = outcome.receiptsOf(history);
        List<String> charges = outcome.chargesOf(history);
        List<Answer> answers = history.answers();
        Set<String> successes =
                answers.stream().filter(Answer::isSuccess).map(Answer::body).collect(Collectors.toSet());

        String line =
                "%s %s: rows %s, charges %s, answers %s".formatted(history.kind, history.key(), rows, charges, answers);
        reportIf(rows.size() > 1, Violation.DUPLICATE_EFFECT, line);
        reportIf(charges.size() > 1, Violation.DUPLICATE_CHARGE, line);
        reportIf(history.kind.charges() && !charges.containsAll(rows), Violation.BOOKING_WITHOUT_ITS_CHARGE, line);
        reportIf(!rows.containsAll(charges) && !history.metDoubt(), Violation.CHARGE_WITHOUT_ITS_BOOKING, line);
        boolean listed = outcome.listed().contains(history.key());
        reportIf(!rows.containsAll(charges) && !listed, Violation.CHARGE_NOT_LISTED, line);
        reportIf(!rows.containsAll(successes), Violation.SUCCESS_WITHOUT_ITS_EFFECT, line);
        reportIf(successes.size() > 1, Violation.DIFFERENT_SUCCESSES, line);
        reportIf(
                answers.isEmpty() || !answers.stream().allMatch(answer -> isAllowed(answer, history)),
                Violation.UNANSWERED,
                line);
        if (history.kind == Kind.ORDER) {
            reportIf(outcome.refundsOf(history).anyMatch(refunds -> refunds > 1), Violation.DUPLICATE_REFUND, line);
            reportIf(outcome.reservationsOf(history).size() != rows.size(), Violation.HALF_AN_ORDER, line);
            reportIf(listed, Violation.LEFT_FOR_AN_OPERATOR, line);
        }
    }

    private boolean isAllowed(Answer answer, History history) {
        if (history.kind != Kind.ORDER) {
            return answer.isSuccess() || (answer.isInDoubt() && history.kind.mayEndInDoubt(options.redisAlone()));
        }
        // A retry that cannot complete an earlier run's undo is refused, and the finisher completes it.
        boolean soldOut = SoldOut.befalls(history.key());
        return (soldOut ? answer.isSoldOut() || answer.isInDoubt() : answer.isSuccess())
                || (history.givesUp() && answer.asksForRetry());
    }

    private void checkBalances(List<History> histories) {
        int[] payments = new int[outcome.balances().size()];
        for (History history : histories) {
            payments[history.account] +=
                    history.kind == Kind.LOCKED ? outcome.receiptsOf(history).size() : 0;
        }
        for (int account = 0; account < payments.length; account++) {
            int balance = outcome.balances().get(account);
            reportIf(
                    balance != payments[account],
                    Violation.LOST_UPDATE,
                    "Account %d counts %d of %d payments".formatted(account, balance, payments[account]));
        }
    }

    private void checkDoubt(List<History> histories) {
        long doubts = histories.stream()
                .filter(history -> history.metDoubt() && !history.isMeantToFail())
                .count();
        reportIf(
                doubts > (long) options.faults() * Clients.THREADS,
                Violation.MORE_DOUBT_THAN_FAULTS,
                "%d keys after %d faults".formatted(doubts, options.faults()));
    }

    private void checkMilestones() {
        boolean metEveryFault =
                options.faults() >= Fault.on(options.redisAlone()).size();
        for (Milestone milestone : Milestone.values()) {
            reportIf(
                    metEveryFault && isExpected(milestone) && outcome.reached().getOrDefault(milestone, 0L) == 0,
                    Violation.MILESTONE_NOT_REACHED,
                    milestone.name());
        }
    }

    private boolean isExpected(Milestone milestone) {
        return milestone.isOfOrders() ? !options.redisAlone() : !options.ordersOnly();
    }

    private void reportIf(boolean violated, Violation violation, String line) {
        if (violated) {
            found.computeIfAbsent(violation, first -> new ArrayList<>()).add(line);
        }
    }
}
