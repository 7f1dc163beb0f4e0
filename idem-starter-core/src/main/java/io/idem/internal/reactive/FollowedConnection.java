package io.idem.internal.reactive;

import io.idem.internal.effect.Effect;
import io.idem.internal.effect.EffectFrame;
import io.idem.internal.effect.Frame;
import io.idem.internal.rules.DatabaseFailures;
import io.idem.internal.transaction.Fence;
import io.idem.internal.transaction.PendingWrite;
import io.idem.internal.transaction.Transaction;
import io.idem.internal.transaction.Transaction.Outcome;
import io.idem.internal.transaction.Transactions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.r2dbc.connection.ConnectionHolder;
import org.springframework.transaction.reactive.TransactionContext;
import org.springframework.util.CollectionUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.context.ContextView;

/** The transactions of one R2DBC connection. Each method takes the driver's step, and returns it with idem's around it. */
public final class FollowedConnection {

    /** A connection that has one of these. */
    public interface Source {
        FollowedConnection followed();
    }

    /**
     * One statement's write.
     *
     * @param alone set if it commits by itself
     * @param withdraw takes it back, when the statement turns out to have written nothing
     */
    public record Write(@Nullable Effect alone, Runnable withdraw) {}

    /** A commit removes all savepoints. While this one is there, no commit has happened out of idem's sight. */
    private static final String SET_PROBE = "SAVEPOINT idem_probe";

    private static final String FIND_PROBE = "ROLLBACK TO SAVEPOINT idem_probe";

    final Object factory;

    /** The driver's, on which nothing is watched. */
    final Object connection;

    /** The transaction, then its savepoints. Empty in one that only reads. */
    final List<ConnectionTransaction> open = new CopyOnWriteArrayList<>();

    /** The guarded calls in its transaction that have not ended, in the order of their arrival. */
    private final Deque<Shield.Shielded> calls = new ArrayDeque<>(1);

    private final Workers workers;
    private final Transactions transactions;

    /** Sends one of the probe's two statements. A driver's own methods for savepoints do nothing outside a transaction. */
    private final Function<String, Mono<Void>> probe;

    public FollowedConnection(Object factory, Object connection, Workers workers, Function<String, Mono<Void>> probe) {
        this.probe = probe;
        this.factory = factory;
        this.connection = connection;
        this.workers = workers;
        this.transactions = workers.transactions;
    }

    public Mono<Void> begin(Mono<Void> begin, boolean readOnly) {
        return readOnly ? begin : begin.then(add(null));
    }

    public Mono<Void> setSavepoint(String name, Mono<Void> set) {
        return set.then(Mono.defer(() -> open.isEmpty() ? Mono.empty() : add(name)));
    }

    private Mono<Void> add(@Nullable String savepoint) {
        return Mono.deferContextual(context -> {
            if (savepoint != null || open.isEmpty()) {
                open.add(new ConnectionTransaction(
                        factory,
                        CollectionUtils.lastElement(open),
                        savepoint,
                        workers.calls,
                        workers.frameIn(context)));
            }
            return Mono.empty();
        });
    }

    /** Null if the write is nobody's effect. */
    public @Nullable Write write(EffectFrame frame, Effect.Name name) {
        ConnectionTransaction innermost = CollectionUtils.lastElement(open);
        if (innermost != null) {
            return new Write(null, innermost.addWrite(Frame.behind(frame), name));
        }
        Effect alone = frame.write(name);
        return alone == null ? null : new Write(alone, alone::withdraw);
    }

    public boolean hasWrites() {
        return open.stream().anyMatch(transaction -> !transaction.writes.isEmpty());
    }

    public boolean hasCalls() {
        synchronized (calls) {
            return !calls.isEmpty();
        }
    }

    /**
     * Begins the writes that the statement could make last. Once a statement may have committed the transaction, that is
     * true of every later one, since the driver is then back in auto-commit mode.
     */
    public Mono<Void> beforeStatement(@Nullable Write write, boolean mayCommit) {
        Effect alone = write == null ? null : write.alone();
        if (alone != null) {
            return workers.begin(alone);
        }
        ConnectionTransaction root = CollectionUtils.firstElement(open);
        List<PendingWrite> due = root == null ? List.of() : root.writesAtRisk(mayCommit, open);
        if (root == null || due.isEmpty()) {
            return Mono.empty();
        }
        // If the savepoint cannot be set, it cannot be found either.
        Mono<Void> set = root.needsProbe() ? probe.apply(SET_PROBE).onErrorComplete() : Mono.empty();
        return Flux.fromIterable(due).concatMap(workers::begin).then(set);
    }

    /** Their effects stay open, with an unknown outcome, whatever becomes of the transaction. */
    private void abandonWritesIfProbed() {
        if (!open.isEmpty() && open.get(0).isProbed()) {
            open.forEach(transaction -> transaction.writes.clear());
        }
    }

    /** A rollback undoes only what no unseen commit has come after. */
    private Mono<Void> beforeRollbackFrom(int index) {
        ConnectionTransaction root = CollectionUtils.firstElement(open);
        if (root == null || !root.mayHaveCommitted()) {
            return Mono.empty();
        }
        if (index > 0) {
            // A driver does not always report that the savepoint has gone, so its writes stay in the transaction.
            open.stream().skip(index).forEach(root::adoptWritesOf);
            return Mono.empty();
        }
        return root.isProbed()
                ? probe.apply(FIND_PROBE)
                        .doOnError(gone -> abandonWritesIfProbed())
                        .onErrorComplete()
                : Mono.empty();
    }

    public Mono<Void> commit(Mono<Void> commit, Mono<Void> rollback) {
        return afterCalls(() -> open.isEmpty() ? commit : commitOrRefuse(open.get(0), commit, rollback));
    }

    private Mono<Void> commitOrRefuse(ConnectionTransaction root, Mono<Void> commit, Mono<Void> rollback) {
        Mono<Void> check = Mono.deferContextual(context -> {
            RuntimeException marked = root.rollback();
            boolean guarded =
                    asksStore(root.fences, root) || root.commitNeedsMark() || asksStore(workers.frameIn(context), root);
            return marked != null ? Mono.error(marked) : step(guarded, () -> transactions.beginCommit(root));
        });
        return (open.size() > 1 ? endFrom(1, Outcome.COMMITTED).then(check) : check)
                .onErrorResume(
                        refusal -> rollBackFrom(0, rollback).onErrorComplete().then(Mono.error(refusal)))
                .then(commit.onErrorResume(this::afterFailedCommit))
                .then(endFrom(0, Outcome.COMMITTED));
    }

    private Mono<Void> afterFailedCommit(Throwable failure) {
        abandonWritesIfProbed();
        Outcome outcome = DatabaseFailures.isRefusedCommit(failure) ? Outcome.ROLLED_BACK : Outcome.UNKNOWN;
        return endFrom(0, outcome).then(Mono.error(failure));
    }

    private static boolean asksStore(@Nullable Frame frame, Transaction committing) {
        return frame != null && (asksStore(frame.run().fences(), committing) || asksStore(frame.outer(), committing));
    }

    private static boolean asksStore(List<Fence> fences, Transaction committing) {
        return !fences.isEmpty() && fences.stream().anyMatch(fence -> fence.asksStore(committing));
    }

    public Mono<Void> rollBack(Mono<Void> rollback) {
        return afterCalls(() -> open.isEmpty() ? rollback : rollBackFrom(0, rollback));
    }

    public Mono<Void> rollBackTo(String savepoint, Mono<Void> rollback) {
        return Mono.defer(() -> rollBackFrom(indexOf(savepoint), rollback));
    }

    public Mono<Void> release(String savepoint, Mono<Void> release, Mono<Void> rollback) {
        return Mono.defer(() -> {
            int index = indexOf(savepoint);
            RuntimeException marked = index < open.size() ? open.get(index).rollback() : null;
            return marked == null
                    ? release.then(endFrom(index, Outcome.COMMITTED))
                    : rollBackFrom(index, rollback).then(release).then(Mono.error(marked));
        });
    }

    private int indexOf(String savepoint) {
        int index = 0;
        while (index < open.size() && !savepoint.equals(open.get(index).savepoint)) {
            index++;
        }
        return index;
    }

    /** On a broken connection the rollback fails, and the server makes it all the same. */
    private Mono<Void> rollBackFrom(int index, Mono<Void> rollback) {
        Mono<Void> end = endFrom(index, Outcome.ROLLED_BACK);
        return Mono.defer(() -> beforeRollbackFrom(index))
                .then(rollback.onErrorResume(failure -> end.then(Mono.error(failure))))
                .then(end);
    }

    private Mono<Void> endFrom(int index, Outcome outcome) {
        return Mono.defer(() -> open.size() <= index
                ? Mono.empty()
                : step(
                        open.stream()
                                .anyMatch(each ->
                                        each.outcome.getNumberOfDependents() + each.ended.getNumberOfDependents() > 0),
                        () -> {
                            while (open.size() > index) {
                                Transaction ended = open.remove(open.size() - 1);
                                if (outcome == Outcome.ROLLED_BACK) {
                                    ended.beginRollback();
                                } else if (ended.parent != null) {
                                    ended.beginCommit();
                                }
                                transactions.end(ended, outcome);
                            }
                        }));
    }

    private Mono<Void> step(boolean mayBlock, Runnable step) {
        return workers.run(mayBlock ? Workers.Line.ENDING : null, step)
                .contextWrite(context -> context.put(FollowedConnection.class, this));
    }

    /** A call goes on when its subscriber cancels. Without its transaction, its next statements would commit one by one. */
    private Mono<Void> afterCalls(Supplier<Mono<Void>> end) {
        return Mono.defer(() -> {
            forgetEnded();
            Shield.Shielded running;
            synchronized (calls) {
                running = calls.peekLast();
            }
            return running == null
                    ? end.get()
                    : Mono.fromFuture(running.ended.copy(), true).then(afterCalls(end));
        });
    }

    /**
     * Calls that share a transaction run one at a time, as they do on a thread: they share its locks, and would take each
     * other's uncommitted records for abandoned ones. A call does not wait for the one that it is made in.
     */
    static Mono<Void> turnOf(Shield.Shielded call, List<FollowedConnection> held) {
        return Mono.when(held.stream().map(connection -> connection.join(call)).toList());
    }

    private Mono<Void> join(Shield.Shielded call) {
        Shield.Shielded before;
        synchronized (calls) {
            before = calls.stream()
                    .filter(other -> other.outer == call.outer)
                    .reduce((earlier, later) -> later)
                    .orElse(null);
            calls.add(call);
        }
        var unused = call.ended.thenRun(() -> forgetEnded());
        // On another thread, so that a long line of cancelled calls does not unwind on one stack.
        return before == null
                ? Mono.empty()
                : Mono.fromFuture(before.ended.copy(), true).publishOn(Schedulers.parallel());
    }

    private void forgetEnded() {
        synchronized (calls) {
            calls.removeIf(call -> call.ended.isDone());
        }
    }

    /** The connections that the subscriber's transactions hold. The one whose transaction is ending is last. */
    static List<FollowedConnection> in(ContextView context) {
        FollowedConnection ending = context.getOrDefault(FollowedConnection.class, null);
        TransactionContext spring = context.getOrDefault(TransactionContext.class, null);
        if (spring == null && ending == null) {
            return List.of();
        }
        Set<FollowedConnection> held = new LinkedHashSet<>(2);
        for (Object resource :
                spring == null ? List.of() : List.copyOf(spring.getResources().values())) {
            // By name first, since Spring R2DBC need not be there.
            if (resource.getClass().getName().startsWith("org.springframework.r2dbc.")
                    && connectionIn(resource) instanceof Source source
                    && source.followed() != ending) {
                held.add(source.followed());
            }
        }
        if (ending != null) {
            held.add(ending);
        }
        return List.copyOf(held);
    }

    private static @Nullable Object connectionIn(Object resource) {
        try {
            return resource instanceof ConnectionHolder holder ? holder.getConnection() : null;
        } catch (IllegalStateException released) {
            return null;
        }
    }
}
