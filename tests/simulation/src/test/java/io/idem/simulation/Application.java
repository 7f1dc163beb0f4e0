package io.idem.simulation;

import io.idem.Idempotency;
import io.idem.IdempotencyRecords;
import io.idem.KeyScope;
import io.idem.WhenInDoubt;
import io.idem.codec.ResultCodec;
import io.idem.internal.codec.Encryption;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.config.Operations;
import io.idem.internal.engine.Engine;
import io.idem.internal.engine.Finishing;
import io.idem.internal.engine.GuardedCall;
import io.idem.internal.finish.Finishable;
import io.idem.internal.finish.Finisher;
import io.idem.internal.hold.Locks;
import io.idem.internal.hold.Upkeep;
import io.idem.internal.key.BlockingUnderWebFlux;
import io.idem.internal.key.Caller;
import io.idem.internal.key.Callers;
import io.idem.internal.key.Digest;
import io.idem.internal.key.Identities;
import io.idem.internal.lambda.Lambdas;
import io.idem.internal.observation.Reporter;
import io.idem.internal.operator.Calls;
import io.idem.internal.operator.Changes;
import io.idem.internal.operator.Records;
import io.idem.internal.operator.Repairs;
import io.idem.internal.operator.ResultCheck;
import io.idem.internal.operator.ResultTypes;
import io.idem.internal.rules.FinishRule;
import io.idem.internal.rules.RerunWindow;
import io.idem.internal.step.StepHook;
import io.idem.internal.step.StepRunner;
import io.idem.internal.store.Backlog;
import io.idem.internal.store.ChosenStores;
import io.idem.internal.store.RecordCache;
import io.idem.internal.transaction.Transactions;
import io.idem.internal.work.Body;
import io.idem.internal.work.Options;
import io.idem.internal.work.Recovery;
import io.idem.internal.work.ValueResults;
import io.idem.spi.Bytes;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.SearchableStore;
import io.idem.spi.StoreException;
import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.transaction.interceptor.MatchAlwaysTransactionAttributeSource;
import org.springframework.transaction.interceptor.TransactionInterceptor;
import org.springframework.util.ClassUtils;

/** The real engine on one node, wired as the auto-configuration wires it, around the scenario's guarded method. */
final class Application implements Finishable {

    static final Duration LEASE = Duration.ofSeconds(10);
    static final Duration RETENTION = Duration.ofDays(7);
    static final Duration FINISH_AFTER = Duration.ofSeconds(1);
    static final String OPERATION = "order";
    static final String KEY = "key";

    private static final RerunWindow WINDOW = new RerunWindow(Duration.ofHours(23));
    private static final Identities IDENTITIES = new Identities("simulation");
    private static final Encryption PLAIN = new Encryption(null);
    private static final StoredValues VALUES = new StoredValues(new Texts(), 1000, List.of());
    private static final Callers CALLERS = new Callers(() -> "buyer", null, () -> null);
    private static final Operations OPERATIONS = new Operations(RETENTION, RETENTION, WINDOW, Map.of(), Map.of());

    private final World world;
    private final Node node;
    private final ChosenStores stores;
    private final Reporter reporter = new Reporter(event -> {});
    private final Engine engine;
    private final Idempotency idempotency;

    Application(World world, Node node) {
        this.world = world;
        this.node = node;
        this.stores = connect(world, node);
        Transactions transactions = new Transactions(node.calls, resource -> true);
        transactions.follow(node.transactionManager);
        Upkeep upkeep = new Upkeep(LEASE, new Backlog(), node.timers);
        Locks locks = new Locks(IDENTITIES, Duration.ZERO, upkeep, reporter);
        this.engine =
                new Engine(stores, node.calls, transactions, upkeep, locks, OPERATIONS, reporter, PLAIN, List.of());
        this.idempotency = new Lambdas(
                engine,
                new StepRunner(node.calls, transactions, upkeep, reporter, OPERATIONS, new StepHook()),
                IDENTITIES,
                CALLERS,
                VALUES,
                new BlockingUnderWebFlux(false, false),
                new ResultTypes());
    }

    private static ChosenStores connect(World world, Node node) {
        Stores chosen = world.scenario.stores();
        if (chosen == Stores.REDIS_ALONE) {
            return new ChosenStores(node.connect(RecordCache.class, world.redis, "Redis"), null);
        }
        return new ChosenStores(
                node.connect(IdempotencyStore.class, world.table, "table"),
                chosen == Stores.TABLE_BEHIND_REDIS ? node.connect(RecordCache.class, world.redis, "Redis") : null);
    }

    IdempotencyRecords records() {
        Calls calls = new Calls(stores, IDENTITIES, WINDOW, new Repairs(LEASE, RETENTION));
        return new Records(
                new Changes(calls, new ResultCheck(calls, new ResultTypes(), VALUES, null), PLAIN, reporter));
    }

    /** Returns the receipt that the client gets. */
    String order(String card) throws Throwable {
        return order(
                card,
                world.scenario.hasFinishAfter()
                        ? new Finishing.Later(FINISH_AFTER, Bytes.of(card.getBytes(StandardCharsets.UTF_8)))
                        : Finishing.NEVER);
    }

    void finishDueCalls() {
        SearchableStore store = (SearchableStore) stores.truth();
        Finisher finisher = new Finisher(
                store,
                IDENTITIES.namespace(),
                this,
                new FinishRule(Duration.ofDays(1)),
                new Repairs(LEASE, RETENTION),
                reporter);
        try {
            finisher.findDue(store, 10)
                    .forEach(id -> finisher.retryIfDue(store, id).ifPresent(Runnable::run));
        } catch (StoreException e) {
            world.log(() -> node + " cannot reach the store");
        }
    }

    @Override
    public Set<String> operations() {
        return Set.of(OPERATION);
    }

    /** The stored invocation is the card. */
    @Override
    public Body retryOf(Finishing.Now call, IdempotencyStore store) {
        return () -> order(new String(call.plan().invocation().array(), StandardCharsets.UTF_8), call);
    }

    private String order(String card, Finishing finishing) throws Throwable {
        Guarding guarding = world.guarding;
        Clients clients = new Clients(world, node, card);
        Body method = () -> {
            try {
                return world.scenario.program().run(idempotency, clients);
            } catch (Clients.SoldOut | Clients.Declined no) {
                world.someRunSaidNo = true;
                throw no;
            }
        };
        Recovery recover =
                () -> clients.findBooking().<Body>map(receipt -> () -> receipt).orElse(null);
        boolean ownTransaction = guarding == Guarding.OWN_TRANSACTION;
        GuardedCall call = new GuardedCall(
                IDENTITIES.ofBusinessKey(
                        OPERATION,
                        KEY,
                        KeyScope.GLOBAL,
                        Caller.named("buyer", null, ""),
                        new Digest().add(card).shortened()),
                new Options(
                        null,
                        Duration.ZERO,
                        result -> false,
                        null,
                        guarding == Guarding.LEASED_WITH_RECOVER ? recover : null,
                        WhenInDoubt.REJECT,
                        List.of()),
                gate -> ownTransaction ? new Transactional().around(() -> gate.pass(method)) : gate.pass(method),
                ownTransaction,
                new ValueResults(VALUES, OPERATION, String.class, false),
                finishing);
        Body guarded = () -> engine.run(OPERATION, () -> call).value();
        return (String)
                (guarding == Guarding.CALLERS_TRANSACTION ? new Transactional().around(guarded) : guarded.run());
    }

    /** Spring's advice for {@code @Transactional}, without a proxy. */
    @SuppressWarnings("serial")
    private final class Transactional extends TransactionInterceptor {

        private static final Method METHOD = ClassUtils.getMethod(Runnable.class, "run");

        Object around(Body body) throws Throwable {
            setTransactionManager(node.transactionManager);
            setTransactionAttributeSource(new MatchAlwaysTransactionAttributeSource());
            return invokeWithinTransaction(METHOD, null, body::run);
        }
    }

    private static final class Texts implements ResultCodec {

        @Override
        public byte[] encode(Object value) {
            return ((String) value).getBytes(StandardCharsets.UTF_8);
        }

        @Override
        public Object decode(byte[] bytes, Type type) {
            return new String(bytes, StandardCharsets.UTF_8);
        }
    }
}
