package io.idem.simulation;

import io.idem.internal.effect.CallStack;
import io.idem.internal.effect.Frame;
import io.idem.internal.store.StoreViews;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.StoreException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.util.ReflectionUtils;

/** One process, and the faults that befall it. All that it does to the world goes through {@link #at}. */
final class Node {

    /** Unwinds a dead node's thread. Whatever the engine tries on the way out reaches nothing. */
    @SuppressWarnings("serial")
    static final class Crashed extends Error {
        Crashed() {
            super(null, null, false, false);
        }
    }

    /** The methods of a store that talk to its server. */
    private static final Set<String> ROUND_TRIPS = Set.of(
            "claim",
            "takeOver",
            "renew",
            "complete",
            "release",
            "find",
            "findInDoubt",
            "findDue",
            "reserve",
            "insertReserved",
            "holdForCommit",
            "keepCopy",
            "evict");

    final CallStack calls = new CallStack();
    final NodeTimers timers;
    final TransactionManager transactionManager;

    private final World world;
    private final String name;
    private final Pausable request = new Pausable();
    private Map<Integer, Fault> faults;
    private int points;
    private boolean dead;
    private boolean frozen;
    private boolean cutOff;

    Node(World world, String name, Map<Integer, Fault> faults) {
        this.world = world;
        this.name = name;
        this.faults = faults;
        this.timers = new NodeTimers(world.clock);
        this.transactionManager = new TransactionManager(this, world.database);
    }

    /** Returns when the work has ended, or the node has paused or died. */
    void start(Runnable work) {
        Runnable untilDeath = () -> {
            try {
                work.run();
            } catch (Crashed e) {
                // Nobody gets an answer.
            }
        };
        if (faults.values().stream().anyMatch(Fault::pauses)) {
            request.start(untilDeath);
        } else {
            untilDeath.run();
        }
    }

    /**
     * A point: the node does something to the world, unless its fault says otherwise.
     *
     * @param failure makes what the node sees of a failure, given whether the action has happened
     */
    <T> T at(String what, Supplier<T> action, Function<Boolean, RuntimeException> failure) {
        requireAlive();
        Fault fault = faults.get(++points);
        int point = points;
        if (fault == Fault.CRASH_BEFORE || fault == Fault.FREEZE_BEFORE || fault == Fault.STALL_BEFORE) {
            suffer(fault, what);
        }
        cutOff |= fault == Fault.CUT_OFF;
        world.clock.advance(Duration.ofMillis(1));
        if (cutOff || fault == Fault.REFUSE) {
            world.log(() -> "%s #%d %s: refused".formatted(name, point, what));
            throw failure.apply(false);
        }
        world.noteActivityOf(this);
        T result = action.get();
        world.log(() -> "%s #%d %s: %s".formatted(name, point, what, Events.describe(result)));
        if (fault == Fault.CRASH_AFTER || fault == Fault.FREEZE_AFTER) {
            suffer(fault, what);
        } else if (fault == Fault.LOSE_REPLY) {
            world.log(() -> name + " loses that reply");
            throw failure.apply(true);
        }
        return result;
    }

    private void suffer(Fault fault, String what) {
        if (!fault.pauses()) {
            world.log(() -> name + " " + fault + " " + what);
            dead = true;
            world.database.dropConnectionsOf(this);
            throw new Crashed();
        }
        if (request.isOnThisThread()) {
            world.log(() -> name + " " + fault + " " + what);
            frozen = fault != Fault.STALL_BEFORE;
            request.pause();
            frozen = false;
            requireAlive();
        }
    }

    /** The store as this node reaches it. */
    <T extends IdempotencyStore> T connect(Class<T> type, T store, String storeName) {
        return StoreViews.of(type, store, (view, method, arguments) -> {
            Supplier<Object> call = () -> ReflectionUtils.invokeMethod(method, view, arguments);
            if (!ROUND_TRIPS.contains(method.getName())) {
                return call.get();
            }
            String what = world.isLogged() ? describe(storeName, view, method, arguments) : "";
            if (view instanceof Table table && method.getName().equals("claim") && arguments.length == 2) {
                return claimThenLook(what, table, (Claim) arguments[0], (Bytes) arguments[1]);
            }
            return at(what, call, applied -> {
                if (view instanceof TableInTransaction || method.getName().matches("reserve|insertReserved")) {
                    // A statement that fails like this takes its connection, and so its transaction, with it.
                    TransactionManager.current(world.database).transaction.rollBack();
                }
                return storeFailure(applied);
            });
        });
    }

    /** A leased claim and its look for a mark are two points, because a server can stall between two statements. */
    private ClaimResult claimThenLook(String what, Table table, Claim claim, Bytes markId) {
        ClaimResult result = at(what, () -> table.claim(claim), Node::storeFailure);
        return result instanceof ClaimResult.Won
                ? at(
                        "table looks for a mark",
                        () -> Table.withMark(result, table, markId),
                        applied -> storeFailure(true))
                : result;
    }

    private static StoreException storeFailure(boolean applied) {
        return applied
                ? StoreException.unanswered("No reply", new Clients.Failure())
                : StoreException.notApplied("Refused", null);
    }

    private static String describe(String store, Object view, Method method, Object[] arguments) {
        Object subject = arguments[0] instanceof Claim claim ? Events.describe(claim) : Events.describe(arguments[0]);
        return store + (view instanceof TableInTransaction ? " in transaction " : " ") + method.getName() + " "
                + subject;
    }

    /** Time has passed. */
    void tick() {
        cutOff = false;
        if (!dead && !frozen) {
            try {
                timers.tick();
            } catch (Crashed e) {
                // Its fault has come in its background work.
            }
        }
    }

    void requireAlive() {
        if (dead) {
            throw new Crashed();
        }
    }

    void stopFaults() {
        faults = Map.of();
        cutOff = false;
    }

    boolean isPaused() {
        return request.isPaused();
    }

    void wake() {
        world.log(() -> name + " wakes");
        request.wake();
    }

    int points() {
        return points;
    }

    Frame frame() {
        return calls.top();
    }

    @Override
    public String toString() {
        return name;
    }
}
