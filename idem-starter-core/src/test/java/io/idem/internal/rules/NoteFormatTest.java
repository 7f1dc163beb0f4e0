package io.idem.internal.rules;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.spi.Bytes;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Notes as they are stored. Add examples, and never change one. */
class NoteFormatTest {

    private static final Progress PROGRESS = new Progress(
            List.of("a"),
            Map.of("k", Instant.ofEpochMilli(256)),
            Map.of("a", "o"),
            List.of("a"),
            List.of("w"),
            Duration.ofMillis(16),
            UndoState.NONE);
    private static final String PROGRESS_AFTER_FLAGS =
            "0000000000000010" + "0001000161" + "000100016b0000000000000100" + "0001000177" + "000100016100016f";

    @Test
    void aPlainNoteEndsAfterItsSteps() {
        assertStored(
                new Note(Note.Kind.MARK, Standing.IN_DOUBT, List.of("x"), Progress.of(List.of("a")), false),
                "4d00" + "0001000178" + "0001000161",
                1);
    }

    @Test
    void whatAnOlderNodeMayIgnoreFollowsTheSteps() {
        assertStored(
                new Note(Note.Kind.RECORD, Standing.UNFINISHED, List.of(), PROGRESS, false),
                "4e01" + "0000" + "0001000161" + "00" + PROGRESS_AFTER_FLAGS,
                1);
        assertStored(Note.NONE.as(Note.Kind.LEFT_OVER), "4c0000000000", 1);
    }

    @Test
    void whatAnOlderNodeWouldMisreadIsInFormatTwo() {
        assertStored(
                new Note(Note.Kind.MARK, Standing.UNFINISHED, List.of(), PROGRESS, true),
                "024d01" + "0000" + "0001000161" + "01" + PROGRESS_AFTER_FLAGS,
                2);
        assertStored(
                new Note(Note.Kind.RECORD, Standing.NEEDS_OPERATOR, List.of(), PROGRESS, false),
                "024e00" + "0000" + "0001000161" + "02" + PROGRESS_AFTER_FLAGS,
                2);
        assertStored(Note.FREED, "024e0000000000" + "05" + "00".repeat(16), 2);
    }

    @Test
    void theFinishersPlanAndARivalStayReadableForAnOlderNode() {
        FinishPlan plan = new FinishPlan(
                Bytes.of(new byte[] {7}), Duration.ofMillis(1), Duration.ofMillis(2), Instant.ofEpochMilli(3), true);

        assertStored(
                new Note(
                                Note.Kind.MARK,
                                Standing.UNFINISHED,
                                List.of(),
                                PROGRESS.with(UndoState.NONE.withRival(true)),
                                false)
                        .withPlan(plan),
                "4d01" + "0000" + "0001000161" + "90" + PROGRESS_AFTER_FLAGS + "0000000000000001" + "0000000000000002"
                        + "0000000000000003" + "01" + "0000000107",
                1);
    }

    @Test
    void aHoldARandomKeyAndADecisionToUndoAreInFormatTwo() {
        UndoState undoing = new UndoState(true, false, List.of(new UndoState.Pending("a", "k", "E")));

        assertStored(Note.NONE.with(Standing.HELD), "024e0000000000" + "08" + "00".repeat(16), 2);
        assertStored(Note.NONE.withRandomKey("k"), "024e0000000000" + "40" + "00".repeat(16) + "00016b", 2);
        assertStored(
                new Note(Note.Kind.MARK, Standing.UNFINISHED, List.of(), PROGRESS.with(undoing), false),
                "024d01" + "0000" + "0001000161" + "20" + PROGRESS_AFTER_FLAGS + "0001" + "000161" + "00016b"
                        + "000145",
                2);
    }

    @Test
    void theHistoryComesLastWhereAnOlderNodeIgnoresIt() {
        History history = new History(
                List.of(new History.Entry(History.Kind.HOLD, Instant.ofEpochMilli(3), "o", "r")),
                4,
                Map.of("a", "k"),
                Map.of("a", "T"),
                List.of("a"),
                List.of());

        assertStored(
                Note.NONE.with(history),
                "4e0000000000" + "00" + "00".repeat(16) + "0001" + "02" + "0000000000000003" + "00016f" + "000172"
                        + "00000004" + "000100016100016b" + "0001000161000154" + "0001000161" + "0000",
                1);
        assertThat(History.Kind.values())
                .extracting(History.Kind::name)
                .containsExactly(
                        "CLIENTS_TRY", "FINISHERS_TRY", "HOLD", "RESUME", "FINISH", "SETTLE", "FREE", "STEP_SENT_ANEW");
    }

    @Test
    void aLongHistoryKeepsItsFirstEntryAndItsLatest() {
        History history = History.NONE;
        for (int second = 1; second <= 25; second++) {
            history = history.plus(new History.Entry(History.Kind.CLIENTS_TRY, Instant.ofEpochSecond(second), "", ""));
        }

        assertThat(history.omitted()).isEqualTo(5);
        assertThat(history.entries())
                .map(entry -> entry.at().getEpochSecond())
                .hasSize(20)
                .startsWith(1L, 7L)
                .endsWith(25L);
    }

    private static void assertStored(Note note, String hex, int format) {
        Bytes stored = Bytes.of(HexFormat.of().parseHex(hex));
        assertThat(note.toBytes().hex()).isEqualTo(hex);
        assertThat(NoteFormat.read(stored)).isEqualTo(note);
        assertThat(NoteFormat.ofRecordWith(stored)).isEqualTo(format);
    }
}
