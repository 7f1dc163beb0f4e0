package io.idem.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.chaos.Checker.Violation;
import io.idem.chaos.History.Answer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ChaosTest {

    private static final Answer PAID = new Answer(200, "receipt");
    private static final Answer IN_DOUBT = new Answer(409, "{\"code\":\"outcome-unknown\"}");

    @Test
    void aShortRunThroughEveryFaultHasNoViolation() throws Exception {
        assertThat(Chaos.run(Options.parse("--keys=1000"))).isEmpty();
    }

    @Test
    void withoutIdemTheCheckerReportsDuplicates() throws Exception {
        assertThat(Chaos.run(Options.parse("--keys=300", "--faults=0", "--idem.enabled=false")))
                .containsKeys(Violation.DUPLICATE_EFFECT, Violation.DUPLICATE_CHARGE, Violation.DIFFERENT_SUCCESSES);
    }

    @Test
    void theCheckerSeesAMissingRowAnUnansweredKeyAndALostUpdate() {
        assertThat(check(1, Kind.TOKEN, new Answer(200, "another receipt")))
                .containsExactly(Violation.SUCCESS_WITHOUT_ITS_EFFECT);
        assertThat(check(1, Kind.TRANSACTIONAL, IN_DOUBT)).containsExactly(Violation.UNANSWERED);
        assertThat(check(1, Kind.LEASED, IN_DOUBT)).isEmpty();
        assertThat(check(1, Kind.LOCKED, PAID)).containsExactly(Violation.LOST_UPDATE);
    }

    @Test
    void theCheckerCountsChargesAgainstBookings() {
        assertThat(check(1, Kind.CHARGING, PAID, "receipt")).isEmpty();
        assertThat(check(1, Kind.CHARGING, PAID)).containsExactly(Violation.BOOKING_WITHOUT_ITS_CHARGE);
        assertThat(check(1, Kind.CHARGING, PAID, "receipt", "another"))
                .containsExactly(
                        Violation.DUPLICATE_CHARGE, Violation.CHARGE_WITHOUT_ITS_BOOKING, Violation.CHARGE_NOT_LISTED);
        assertThat(check(1, Kind.STEPPING, IN_DOUBT, "receipt")).containsExactly(Violation.UNANSWERED);
    }

    @Test
    void theCheckerWantsEachOrderBookedOrRefundedAndNotListed() {
        History order = new History(Kind.ORDER, 0);
        String key = order.key(() -> "key");
        order.add(new Answer(200, "key#1"));
        Map<String, List<String>> ledger =
                Map.of(key, List.of("key#1"), LedgerGateway.refundOf("key#1"), List.of("one", "two"));
        Outcome outcome = new Outcome(Map.of(key, List.of("key#1")), List.of(0), ledger, Set.of(key), Map.of());

        assertThat(Checker.check(Options.parse("--faults=1"), List.of(order), outcome))
                .containsOnlyKeys(
                        Violation.BOOKING_WITHOUT_ITS_CHARGE,
                        Violation.DUPLICATE_REFUND,
                        Violation.HALF_AN_ORDER,
                        Violation.LEFT_FOR_AN_OPERATOR);
    }

    @Test
    void theCheckerWantsAFaultForEachDoubtAndEveryMilestone() {
        assertThat(check(0, Kind.LEASED, IN_DOUBT)).containsExactly(Violation.MORE_DOUBT_THAN_FAULTS);
        assertThat(check(Fault.values().length, Kind.LEASED, PAID)).containsExactly(Violation.MILESTONE_NOT_REACHED);
    }

    private static Set<Violation> check(int faults, Kind kind, Answer answer, String... charges) {
        History history = new History(kind, 0);
        history.add(answer);
        String key = history.key(() -> "key");
        Outcome outcome = new Outcome(
                Map.of(key, List.of("receipt")), List.of(0), Map.of(key, List.of(charges)), Set.of(), Map.of());
        return Checker.check(Options.parse("--faults=" + faults), List.of(history), outcome)
                .keySet();
    }
}
