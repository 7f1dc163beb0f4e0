package io.idem.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.CsvSource;

/** What becomes of a record. Each row of the table holds for a leased call and, if it can be one, a transactional. */
class FateTest {

    @ParameterizedTest(name = "{0} {1}: {2}")
    @CsvFileSource(resources = "fates.txt", delimiter = '|')
    void aCallEnds(Ending ending, String known, Fate fate) {
        Set<Fact> facts = facts(known);
        assertThat(Fate.of(ending, facts)).isEqualTo(fate);

        if (facts.contains(Fact.COMMITTED) || facts.contains(Fact.ROLLED_BACK)) {
            facts.add(Fact.TRANSACTIONAL);
            assertThat(Fate.of(ending, facts)).as("when transactional").isEqualTo(fate);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SUCCESS | ENTERED                 | false
            PENDING | ENTERED                 | false
            FAILURE | ENTERED                 | false
            DECLINE | ENTERED                 | true
            DECLINE | ENTERED DECLARES_EFFECT | true
            RETRY   | ENTERED                 | true
            RETRY   | ENTERED DECLARES_EFFECT | false
            """)
    void aTransactionMustRollBack(Ending ending, String known, boolean must) {
        assertThat(Fate.mustRollBack(ending, facts(known))).isEqualTo(must);
    }

    @ParameterizedTest
    @CsvSource({"SUCCESS, 200 201 302 400 402 404 409 422", "RETRY, 408 425 429 503", "FAILURE, 500 502 504"})
    void aStatusIsAnEnding(Ending ending, String statuses) {
        assertThat(statuses.split(" ")).allMatch(status -> Ending.ofStatus(Integer.parseInt(status)) == ending);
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

    private static Set<Fact> facts(String names) {
        return Stream.of(names.split(" +")).map(Fact::valueOf).collect(Collectors.toCollection(HashSet::new));
    }
}
