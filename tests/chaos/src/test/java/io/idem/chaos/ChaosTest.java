package io.idem.chaos;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.chaos.Checker.Violation;
import io.idem.chaos.History.Answer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ChaosTest {

    @Test
    void aShortRunThroughEveryFaultHasNoViolation() throws InterruptedException {
        assertThat(Chaos.run(Options.parse("--keys=1000", "--faults=" + Site.Fault.values().length)))
                .isEmpty();
    }

    @Test
    void withoutIdemTheCheckerReportsDuplicates() throws InterruptedException {
        assertThat(Chaos.run(Options.parse("--keys=300", "--faults=0", "--idem.enabled=false")))
                .containsKeys(Violation.DUPLICATE_EFFECT, Violation.DIFFERENT_SUCCESSES);
    }

    @Test
    void theCheckerSeesAMissingRowAnUnansweredKeyAndALostUpdate() {
        Answer inDoubt = new Answer(409, "{\"code\":\"outcome-unknown\"}");
        assertThat(check(Kind.TOKEN, new Answer(200, "another receipt")))
                .containsExactly(Violation.SUCCESS_WITHOUT_ITS_EFFECT);
        assertThat(check(Kind.TRANSACTIONAL, inDoubt)).containsExactly(Violation.UNANSWERED);
        assertThat(check(Kind.LEASED, inDoubt)).isEmpty();
        assertThat(check(Kind.LOCKED, new Answer(200, "receipt"))).containsExactly(Violation.LOST_UPDATE);
    }

    private static Set<Violation> check(Kind kind, Answer answer) {
        History history = new History(kind, 0);
        history.add(answer);
        return Checker.check(List.of(history), Map.of(history.key(() -> "key"), List.of("receipt")), List.of(0))
                .keySet();
    }
}
