package io.idem.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.CsvSource;

/** What becomes of a record, in transactional and leased calls alike, and in steps. */
class FateTest {

    private final Random random = new Random(1);

    @ParameterizedTest
    @CsvFileSource(resources = "fates.txt", delimiter = '|')
    void aCallEnds(
            Ending ending,
            String method,
            TransactionEnd transaction,
            StepsLeft steps,
            String options,
            String seen,
            Fate fate) {
        CallEnd end = new CallEnd(
                declared(options),
                options.contains("earlierDoubt"),
                method(method, ending),
                transaction,
                seen(seen),
                steps);

        assertThat(Fate.of(end)).isEqualTo(fate);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # The work          | earlier doubt | what idem has seen       | the record
            SUCCEEDED           | false | OTHER_ROLLED_BACK WRITE_UNDONE   | DONE
            SUCCEEDED           | true  | -                                | DONE
            NOT_STARTED         | false | -                                | FREED
            NOT_STARTED         | true  | -                                | IN_DOUBT
            FAILED              | false | -                                | IN_DOUBT
            FAILED              | false | OTHER_ROLLED_BACK WRITE_UNDONE   | IN_DOUBT
            FAILED              | false | REQUEST_REFUSED                  | FREED
            FAILED              | false | REQUEST_REFUSED REQUEST_STANDS   | IN_DOUBT
            FAILED              | true  | REQUEST_REFUSED                  | IN_DOUBT
            FAILED_AND_NOT_DONE | false | -                                | FREED
            FAILED_AND_NOT_DONE | false | NO_ANSWER                        | IN_DOUBT
            FAILED_AND_NOT_DONE | false | WRITE_STANDS                     | IN_DOUBT
            FAILED_AND_NOT_DONE | false | UNFOLLOWED                       | IN_DOUBT
            FAILED_AND_NOT_DONE | false | FENCED                           | IN_DOUBT
            FAILED_AND_NOT_DONE | false | STATEMENT_LOST                   | IN_DOUBT
            FAILED_AND_NOT_DONE | false | STATEMENT_LOST OTHER_ROLLED_BACK | FREED
            """)
    void aStepEnds(StepEnd.Work work, boolean earlierDoubt, String seen, Fate fate) {
        assertThat(Fate.of(new StepEnd(earlierDoubt, work, seen(seen)))).isEqualTo(fate);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            JOINS_TRANSACTIONS    | -          | ON_STORES_DATABASE | TRANSACTION
            JOINS_TRANSACTIONS    | recover    | NOT_YET_BEGUN      | TRANSACTION
            JOINS_TRANSACTIONS    | -          | NONE_OR_ELSEWHERE  | LEASE
            JOINS_TRANSACTIONS    | inDoubtFor | ON_STORES_DATABASE | LEASE
            JOINS_WITH_ONE_WRITER | -          | ON_STORES_DATABASE | TRANSACTION
            JOINS_WITH_ONE_WRITER | -          | NOT_YET_BEGUN      | LEASE
            STANDS_APART          | -          | ON_STORES_DATABASE | LEASE
            """)
    void aCallHoldsItsRecord(
            HoldChoice.Store store, String options, HoldChoice.Transaction transaction, HoldChoice choice) {
        assertThat(HoldChoice.of(store, declared(options), transaction)).isEqualTo(choice);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SUCCESS  | -          | false
            PENDING  | -          | false
            FAILURE  | -          | false
            REPORTED | -          | true
            REPORTED | inDoubtFor | true
            RETRY    | -          | true
            RETRY    | inDoubtFor | false
            """)
    void aTransactionMustRollBack(Ending ending, String options, boolean must) {
        assertThat(declared(options).mustRollBack(ending)).isEqualTo(must);
    }

    @ParameterizedTest
    @CsvSource({
        "SUCCESS, 200 201 302 402 404 409 422",
        "REJECTION, 400 401 403 412 428",
        "RETRY, 408 425 429 503",
        "FAILURE, 500 502 504"
    })
    void aStatusIsAnEnding(Ending ending, String statuses) {
        assertThat(statuses.split(" ")).allMatch(status -> Ending.ofStatus(Integer.parseInt(status)) == ending);
    }

    @ParameterizedTest
    @CsvSource({
        "SPECIFIC, 200, REJECTION",
        "SPECIFIC, 409, REJECTION",
        "SPECIFIC, 429, FAILURE",
        "SPECIFIC, 500, FAILURE",
        "CATCH_ALL, 200, FAILURE",
        "CATCH_ALL, 400, FAILURE",
        "NONE, 402, REJECTION",
        "NONE, 200, FAILURE"
    })
    void anExceptionsAnswerIsMeantIfItWasChosenForIt(Ending.Handler handler, int status, Ending ending) {
        assertThat(Ending.ofHandled(status, handler)).isEqualTo(ending);
    }

    @ParameterizedTest
    @CsvSource({
        "SUCCESS, 500, FAILURE",
        "PENDING, 200, SUCCESS",
        "REPORTED, 500, REPORTED",
        "REPORTED, 429, RETRY",
        "REJECTION, 200, REJECTION",
        "REJECTION, 500, FAILURE",
        "FAILURE, 200, FAILURE"
    })
    void renderingCannotMakeAFailureASuccess(Ending returned, int status, Ending ending) {
        assertThat(returned.renderedAs(status)).isEqualTo(ending);
    }

    @ParameterizedTest
    @CsvSource({"STANDS, 200 204 303", "NOTHING, 400 402 404 429", "UNKNOWN, 409 500 502 503 504"})
    void anotherServicesStatusSaysWhatStands(Trace trace, String statuses) {
        assertThat(statuses.split(" ")).allMatch(status -> Trace.ofStatus(Integer.parseInt(status)) == trace);
    }

    @ParameterizedTest
    @CsvSource({"-, true", "RERUN, false", "RERUN recover, true", "RERUN finishAfter, true"})
    void aCallNeedsMarksUnlessItsRepeatRunsInAnyCase(String options, boolean needs) {
        assertThat(declared(options).needsMarks(options.contains("finishAfter")))
                .isEqualTo(needs);
    }

    @Test
    void nothingFreesAKeyWhileSomethingStands() {
        for (int i = 0; i < 20_000; i++) {
            CallEnd end = anyEnd(oneOf(Ending.values()), oneOf(TransactionEnd.values()));
            end.seen().add(oneOf(Observation.WRITE_STANDS, Observation.REQUEST_STANDS, Observation.NO_ANSWER));

            assertThat(Fate.of(end)).as("%s", end).isIn(Fate.DONE, Fate.IN_DOUBT);
        }
    }

    @Test
    void nothingFreesTheKeyOfASuccessThatWasNotRolledBack() {
        for (int i = 0; i < 20_000; i++) {
            CallEnd end = anyEnd(Ending.SUCCESS, oneOf(TransactionEnd.NONE, TransactionEnd.COMMITTED));

            assertThat(Fate.of(end)).as("%s", end).isIn(Fate.DONE, Fate.IN_DOUBT);
        }
    }

    @Test
    void theRulesUseNoFrameworkClockOrThread() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("src/main/java/io/idem/internal/rules"))) {
            assertThat(files.toList())
                    .isNotEmpty()
                    .allSatisfy(file -> assertThat(Files.readString(file))
                            .doesNotContainPattern(
                                    "import (org\\.(?!jspecify)|io\\.idem\\.internal\\.(?!key\\.Audience))")
                            .doesNotContainPattern("\\.now\\(|System\\.|\\bThread\\b|synchronized|Future"));
        }
    }

    /** Of a method that was called. */
    private CallEnd anyEnd(Ending ending, TransactionEnd transaction) {
        return new CallEnd(
                new Declared(random.nextBoolean(), random.nextBoolean(), random.nextBoolean()),
                random.nextInt(4) == 0,
                method(oneOf("returned", "succeeded", "overruled", "threw"), ending),
                transaction,
                Stream.of(Observation.values())
                        .filter(each -> random.nextInt(4) == 0)
                        .collect(Collectors.toCollection(HashSet::new)),
                oneOf(StepsLeft.values()));
    }

    @SafeVarargs
    private <T> T oneOf(T... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private static MethodEnd method(String word, Ending ending) {
        return switch (word) {
            case "not called" -> new MethodEnd.NotCalled(ending);
            case "returned" -> new MethodEnd.Returned(ending, ending == Ending.SUCCESS, false);
            case "succeeded" -> new MethodEnd.Returned(ending, true, false);
            case "overruled" -> new MethodEnd.Returned(ending, ending == Ending.SUCCESS, true);
            case "threw" -> new MethodEnd.Threw(ending, false);
            default -> throw new IllegalArgumentException(word);
        };
    }

    private static Declared declared(String options) {
        return new Declared(options.contains("inDoubtFor"), options.contains("recover"), options.contains("RERUN"));
    }

    private static Set<Observation> seen(String names) {
        return names.equals("-")
                ? Set.of()
                : Stream.of(names.split(" +")).map(Observation::valueOf).collect(Collectors.toSet());
    }
}
