package io.idem.internal.journal;

import io.idem.IdempotencyException;
import io.idem.internal.codec.TypeTexts;
import io.idem.internal.hold.FreedKeys;
import io.idem.internal.rules.History;
import io.idem.internal.rules.Note;
import io.idem.internal.rules.Progress;
import io.idem.spi.StoredRecord;
import java.lang.reflect.Type;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** The {@link History} as one run continues it. It goes into notes that the run writes anyway, and costs no write of its own. */
public final class Chronicle {

    private final History.Kind kind;
    private final Map<String, String> providerKeys = new LinkedHashMap<>(0);
    private final Map<String, String> resultTypes = new LinkedHashMap<>(0);

    private final Set<String> unsettled = new LinkedHashSet<>(0);
    private final Set<String> needingOperator = new LinkedHashSet<>(0);
    private final List<History.Entry> sentAnew = new ArrayList<>(0);

    private History earlier = History.NONE;
    private @Nullable Instant beganAt;
    private String failure = "";
    private String undoFailure = "";

    Chronicle(boolean isFinishers) {
        this.kind = isFinishers ? History.Kind.FINISHERS_TRY : History.Kind.CLIENTS_TRY;
    }

    /** Takes in the history of the mark that this run takes over, or of the record if there is no mark. */
    synchronized void continueFrom(StoredRecord record) {
        if (!FreedKeys.isPlaceholder(record)) {
            earlier = History.of(record);
            earlier.providerKeys().forEach(providerKeys::putIfAbsent);
            earlier.resultTypes().forEach(resultTypes::putIfAbsent);
            unsettled.addAll(earlier.unsettled());
            needingOperator.addAll(earlier.needingOperator());
            beginAt(record.readAt());
        }
    }

    synchronized void beginAt(Instant now) {
        beganAt = now;
    }

    /** The old key of a step that an operator has freed is kept, in case the step had taken effect after all. */
    synchronized void keyIsSent(String name, String key) {
        String old = providerKeys.put(name, key);
        if (old != null && !old.equals(key) && beganAt != null) {
            sentAnew.add(new History.Entry(History.Kind.STEP_SENT_ANEW, beganAt, name, old));
        }
    }

    /** A crash may come next, so the step counts as unsettled until it has ended well. */
    public synchronized void stepIsUnsettled(String name, boolean needsOperator) {
        stepIsSettled(name);
        unsettled.add(name);
        if (needsOperator) {
            needingOperator.add(name);
        }
    }

    synchronized void stepIsSettled(String name) {
        unsettled.remove(name);
        needingOperator.remove(name);
    }

    /** The step has been undone or has left nothing, so its next key replaces none. */
    synchronized void stepIsGone(String name) {
        stepIsSettled(name);
        providerKeys.remove(name);
    }

    synchronized void stepReturns(String name, Type type) {
        resultTypes.put(name, TypeTexts.of(type));
    }

    /**
     * Notes how this try has failed. An exception's message is left out, because it may quote the request.
     *
     * @param status what a handler's client gets; zero if that is not known
     */
    public synchronized void failedWith(@Nullable Throwable thrown, int status) {
        if (thrown != null) {
            failure = describe(thrown);
        } else {
            failure = status == 0 ? "The result reported a failure" : "The answer had the status " + status;
        }
    }

    public synchronized void undoFailedWith(Throwable thrown) {
        undoFailure = "The undo threw " + describe(thrown);
    }

    private static String describe(Throwable thrown) {
        if (thrown instanceof IdempotencyException refusal) {
            return "idem refused to go on (" + refusal.code() + ")";
        }
        Class<?> cause = NestedExceptionUtils.getMostSpecificCause(thrown).getClass();
        return thrown.getClass().getName() + (cause == thrown.getClass() ? "" : ", caused by " + cause.getName());
    }

    public synchronized @Nullable String providerKeyOf(String name) {
        return providerKeys.get(name);
    }

    /** The history with this try, and with only those steps and step keys that still stand. */
    public synchronized History with(Progress progress) {
        if (beganAt == null || (earlier.entries().isEmpty() && failure.isEmpty() && progress.isEmpty())) {
            return History.NONE;
        }
        Map<String, String> keys = new LinkedHashMap<>(providerKeys);
        Map<String, String> types = new LinkedHashMap<>(resultTypes);
        Set<String> standing = new HashSet<>(progress.steps());
        types.keySet().retainAll(standing);
        standing.addAll(progress.keys().keySet());
        keys.keySet().retainAll(standing);
        String ending = failure + (failure.isEmpty() || undoFailure.isEmpty() ? "" : ". ") + undoFailure;
        History history = new History(
                        earlier.entries(),
                        earlier.omitted(),
                        keys,
                        types,
                        unsettled.stream().filter(standing::contains).toList(),
                        needingOperator.stream().filter(standing::contains).toList())
                .plus(new History.Entry(kind, beganAt, "", ending));
        for (History.Entry entry : sentAnew) {
            history = history.plus(entry);
        }
        return history;
    }

    Note addTo(Note note) {
        return note.with(with(note.progress()));
    }
}
