package io.idem.internal.effect;

import io.idem.internal.rules.DatabaseFailures;
import io.idem.internal.rules.Failures;
import io.idem.internal.rules.Failures.Silence;
import io.idem.internal.rules.Observation;
import io.idem.internal.rules.Trace;
import io.idem.internal.transaction.Transaction;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.NestedExceptionUtils;

/** What one run has written and sent. Ended effects are kept as observations and a few names, however many there are. */
public final class EffectLog {

    public static final int MAX_NAMES = 5;
    private static final int MAX_EXCEPTIONS = 64;

    private final Set<Effect> open = new LinkedHashSet<>();
    private final Set<Observation> seen = EnumSet.noneOf(Observation.class);
    private final Set<Effect.Name> standing = new LinkedHashSet<>();

    /** Exceptions that say nothing new if the call fails with them, the latest last. */
    private final Deque<Throwable> accountedFor = new ArrayDeque<>();

    private final Cancellations cancellations = new Cancellations();

    private volatile @Nullable Transaction lastEnded;
    private int requestsAwaited;
    private int lastGatewayStatus;

    synchronized void add(Effect effect) {
        open.add(effect);
    }

    synchronized void remove(Effect effect) {
        open.remove(effect);
    }

    synchronized void close(Effect effect, Trace trace) {
        if (!open.remove(effect)) {
            return;
        }
        if (trace == Trace.STANDS) {
            stands(
                    effect.kind == Effect.Kind.WRITE ? Observation.WRITE_STANDS : Observation.REQUEST_STANDS,
                    effect.name);
        } else {
            seen.add(effect.kind == Effect.Kind.WRITE ? Observation.WRITE_UNDONE : Observation.REQUEST_REFUSED);
        }
    }

    private void stands(Observation fact, Effect.Name name) {
        seen.add(fact);
        if (standing.size() < MAX_NAMES) {
            standing.add(name);
        }
    }

    synchronized void accountFor(Throwable failure) {
        if (accountedFor.size() == MAX_EXCEPTIONS) {
            accountedFor.removeFirst();
        }
        accountedFor.addLast(failure);
    }

    /** Whether a watched statement, a request or a nested call has failed, even if that was harmless or has been caught. */
    public synchronized boolean hasSeenAFailure() {
        return !accountedFor.isEmpty();
    }

    public synchronized void note(Observation observation) {
        seen.add(observation);
    }

    /** @param own the transaction that the run's work is in, if there is one */
    synchronized void sawEndOf(Transaction ended, Transaction.Outcome outcome, @Nullable Transaction own) {
        if (ended != own && outcome == Transaction.Outcome.ROLLED_BACK) {
            seen.add(Observation.OTHER_ROLLED_BACK);
        }
        lastEnded = ended;
    }

    /** The run has failed with this, maybe in a commit that until now only seemed lost. */
    void commitMayHaveFailedWith(Throwable failure, @Nullable Transaction own) {
        Transaction last = lastEnded;
        if (last != null && DatabaseFailures.isRefusedCommit(failure)) {
            last.commitWasRefused();
            if (last != own && last.hasRolledBack()) {
                note(Observation.OTHER_ROLLED_BACK);
            }
        }
    }

    synchronized void requestSent() {
        requestsAwaited++;
    }

    synchronized void requestEnded(int status) {
        requestsAwaited--;
        lastGatewayStatus = Failures.isGatewayStatus(status) ? status : lastGatewayStatus;
    }

    synchronized void requestCancelled(boolean inBlockingCall) {
        requestsAwaited--;
        if (inBlockingCall) {
            cancellations.noteInBlockingCall();
        } else {
            cancellations.noteInReactiveCall();
        }
    }

    synchronized void innerRunCancelled() {
        cancellations.noteInReactiveCall();
    }

    /** Notes what the call's failure says of clients that nobody watches. Returns a name if one got no answer. */
    public synchronized Effect.@Nullable Name failedWith(
            Throwable failure, List<Class<? extends Throwable>> inDoubtFor) {
        Set<Silence> silences =
                Failures.silencesIn(failure, cause -> accountedFor.stream().anyMatch(known -> known == cause));
        if (DatabaseFailures.isOne(failure)) {
            seen.add(Observation.DATABASE_FAILED);
        }
        if (silences.contains(Silence.DATABASE)) {
            seen.add(Observation.STATEMENT_LOST);
        }
        if (silences.contains(Silence.CONNECTION)
                || (silences.contains(Silence.GAVE_UP) && requestsAwaited == 0 && !cancellations.explain(failure))
                || (silences.contains(Silence.GATEWAY)
                        && !(lastGatewayStatus != 0 && Failures.reports(failure, lastGatewayStatus)))
                || Failures.isOneOf(failure, inDoubtFor)) {
            Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
            Effect.Name name =
                    new Effect.Name("call that ended in " + cause.getClass().getName(), "");
            stands(Observation.NO_ANSWER, name);
            return name;
        }
        return null;
    }

    synchronized Set<Observation> observations(boolean committing) {
        Set<Observation> all = EnumSet.copyOf(seen);
        open.forEach(effect -> all.add(observationOf(effect, committing)));
        return all;
    }

    private static Observation observationOf(Effect open, boolean committing) {
        if (open.hasBegun()) {
            return Observation.NO_ANSWER;
        }
        // A pool drops a broken connection without rolling it back, so its watcher may have heard no more.
        if (open.transaction != null && open.transaction.hasRolledBack()) {
            return Observation.WRITE_UNDONE;
        }
        return committing ? Observation.WRITE_STANDS : Observation.NO_ANSWER;
    }

    /** What stands, or may. */
    public synchronized List<Effect.Name> names() {
        Stream<Effect.Name> unknown = open.stream()
                .filter(effect -> observationOf(effect, false) == Observation.NO_ANSWER)
                .map(effect -> effect.name);
        return Stream.concat(standing.stream(), unknown)
                .distinct()
                .limit(MAX_NAMES)
                .toList();
    }

    /** The settings that would call those effects harmless. Each property has one line, since a second would replace the first. */
    public List<String> settingsToCallThemHarmless() {
        Map<String, String> lines = new TreeMap<>();
        names().stream()
                .map(name -> name.setting().split("=", 2))
                .filter(setting -> setting.length == 2)
                .forEach(setting -> lines.compute(
                        setting[0], (name, line) -> (line == null ? name + "=" : line + ",") + setting[1]));
        return List.copyOf(lines.values());
    }
}
