package io.idem.redis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.idem.spi.Claim;
import io.idem.spi.StoredRecord;
import io.idem.testservers.RedisServer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.test.util.ReflectionTestUtils;

/** How Redis alone finds the records that are due for the finisher. */
class DueIndexTest {

    private static final Duration HOUR = Duration.ofHours(1);

    @Nested
    class OneServer extends On {
        OneServer() {
            super(RedisServer.start(), 0);
        }
    }

    @Nested
    class BehindAProxy extends On {
        BehindAProxy() {
            super(RunningIndexTest.clusterOfOne(), 1);
        }
    }

    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    abstract static class On {

        private final RedisServer server;
        private final ConfigurableApplicationContext node;
        private final RedisStore store;
        private final int callsForAHint;

        On(RedisServer server, int callsForAHint) {
            this.server = server;
            this.callsForAHint = callsForAHint;
            this.node = RunningIndexTest.start(server);
            this.store = node.getBean(RedisStore.class);
            store.buildIndex();
        }

        @BeforeEach
        void empty() {
            server.command("FLUSHALL");
        }

        @AfterAll
        void stop() {
            node.close();
            server.close();
        }

        @Test
        void onlyARecordThatWaitsCostsAFurtherCallAndItsCompletionLeavesNoHint() {
            Claim claim = due();
            store.claim(claim.withDueAfter(null));
            store.renew(claim.withDueAfter(null));

            assertThat(callsOf(() -> store.renew(claim.withDueAfter(null)))).isOne();
            assertThat(callsOf(() -> store.renew(claim))).isEqualTo(1 + callsForAHint);
            assertThat(hints()).isOne();
            assertThat(callsOf(() -> store.complete(claim, null))).isEqualTo(1 + callsForAHint);
            assertThat(hints()).isZero();
        }

        /** The name is part of the stored format. A scan of any release reads only names with 32 bytes after the prefix. */
        @Test
        void theSetKeepsItsNameWhichNoScanTakesForARecord() {
            store.claim(due());

            assertThat(server.command("KEYS", "idem:due:*"))
                    .isEqualTo("idem:due:0b43e6675295d2054745cabf1d08fa2dfdb76af59091eeeb5d2a094b55e11c80");
            assertThat(store.erase("tests", "anna", record -> true)).isEmpty();
        }

        @Test
        void theReaderGetsPastPagesOfStaleHintsAndDropsThem() {
            Stream.generate(On::due).limit(250).forEach(released -> {
                store.claim(released);
                store.release(released.id(), released.owner());
            });
            Claim wanted = due();
            store.claim(wanted);

            await().until(() -> hintsThatAreDue() == 251);
            assertThat(findDue()).extracting(StoredRecord::id).containsExactly(wanted.id());
            assertThat(hints()).isOne();
        }

        @Test
        void aRecordThatANodeWithoutTheIndexHasWrittenIsJudgedByItself() {
            RedisStore withoutIndex = new RedisStore(commands(), "idem:", HOUR, false);
            Claim takenOver = due();
            Claim postponed = due();
            List.of(takenOver, postponed).forEach(store::claim);
            withoutIndex.takeOver(RunningIndexTest.claim(Duration.ZERO).under(takenOver.id()), takenOver.owner());
            withoutIndex.renew(postponed.withDueAfter(HOUR));

            await().until(() -> hintsThatAreDue() == 2);
            assertThat(findDue()).isEmpty();

            assertThat(hints()).isOne();
            assertThat(hintsThatAreDue()).isZero();
        }

        @Test
        void aRecordThatBecomesDueWhileItsStaleHintIsCheckedKeepsItsHint() {
            Claim claim = due();
            store.claim(claim);
            store.release(claim.id(), claim.owner());
            await().until(() -> hintsThatAreDue() == 1);

            new DueIndex(commands(), "idem:").read(claim.label(), 10, key -> {
                Optional<StoredRecord> before = store.find(claim.id());
                store.claim(claim);
                return before;
            });

            await().until(() -> findDue().size() == 1);
        }

        @Test
        void aCallThatHasBegunCanBecomeDueInAFullRedis() {
            Claim claim = due();
            store.claim(claim.withDueAfter(null));
            server.command("CONFIG", "SET", "maxmemory", "1");
            try {
                assertThat(store.renew(claim)).isTrue();
                await().until(() -> findDue().size() == 1);
            } finally {
                server.command("CONFIG", "SET", "maxmemory", "0");
            }
        }

        private static Claim due() {
            return RunningIndexTest.claim(Duration.ZERO).withDueAfter(Duration.ZERO);
        }

        private List<StoredRecord> findDue() {
            return store.findDue("tests", Set.of("pay"), 10);
        }

        private Commands commands() {
            return (Commands) ReflectionTestUtils.getField(store, "redis");
        }

        private int hints() {
            return hintsUpTo("+inf");
        }

        private int hintsThatAreDue() {
            return hintsUpTo("(" + System.currentTimeMillis());
        }

        private int hintsUpTo(String score) {
            String set = server.command("KEYS", "idem:due:*");
            return Integer.parseInt(server.command("ZCOUNT", set, "-inf", score));
        }

        /** Leaves out the calls that only find that the server does not know a script yet. */
        private int callsOf(Runnable work) {
            server.command("CONFIG", "RESETSTAT");
            work.run();
            return Integer.parseInt(
                    server.command("INFO", "commandstats").replaceAll("(?s).*cmdstat_evalsha:calls=(\\d+).*", "$1"));
        }
    }
}
