package io.idem.tests.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.IdempotencyRecord.State;
import io.idem.internal.store.ChosenStores;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import java.time.Duration;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterContainer;

/** Random steps by three owners on two ids, through each store and through a model of a record's life. */
class StoreModelTest {

    private static final Duration LONG = Duration.ofHours(1);
    private static final Map<Setup, Node> nodes = new EnumMap<>(Setup.class);

    enum Action {
        CLAIM,
        RENEW,
        LAPSE,
        EXPIRE,
        TAKE_OVER,
        COMPLETE,
        RELEASE
    }

    record Step(Action action, int id, int owner, int previousOwner) {}

    record Model(int owner, State state, Bytes result) {}

    @Provide
    Arbitrary<List<Step>> steps() {
        Arbitrary<Integer> owners = Arbitraries.integers().between(0, 2);
        return Combinators.combine(
                        Arbitraries.of(Action.class), Arbitraries.integers().between(0, 1), owners, owners)
                .as(Step::new)
                .list()
                .ofMinSize(20)
                .ofMaxSize(60);
    }

    @Property(tries = 60, seed = "20260101")
    void everyStoreFollowsTheModel(@ForAll("steps") List<Step> steps) throws InterruptedException {
        for (Setup setup : EnumSet.complementOf(EnumSet.of(Setup.BOTH))) {
            Node node = nodes.computeIfAbsent(
                    setup, each -> Node.on(each).withoutWeb().start());
            History history = new History(node.bean(ChosenStores.class).truth(), setup);
            for (Step step : steps) {
                history.take(step);
            }
        }
    }

    @AfterContainer
    static void stop() {
        nodes.values().forEach(Node::close);
    }

    private static final class History {
        private final List<Bytes> ids = List.of(random(32), random(32));
        private final Map<List<Integer>, Claim> claims = new HashMap<>();
        private final Map<Integer, Model> records = new HashMap<>();
        private final IdempotencyStore store;
        private final Setup setup;

        History(IdempotencyStore store, Setup setup) {
            this.store = store;
            this.setup = setup;
        }

        void take(Step step) throws InterruptedException {
            Claim claim = claim(step.id(), step.owner());
            Model before = records.get(step.id());
            boolean owns = before != null && before.owner() == step.owner();
            boolean ownsUnfinished = owns && before.state() != State.DONE;
            Model running = new Model(step.owner(), State.RUNNING, null);
            Bytes result = random(8);
            switch (step.action()) {
                case CLAIM -> {
                    // A claim is sent again only before its owner has moved on.
                    if (!owns || before.state() == State.RUNNING) {
                        check(step, store.claim(claim) instanceof ClaimResult.Won, before == null || owns, running);
                    }
                }
                case RENEW -> check(step, store.renew(claim), ownsUnfinished, running);
                case LAPSE ->
                    check(
                            step,
                            store.renew(claim.lapsed()),
                            ownsUnfinished,
                            new Model(step.owner(), State.IN_DOUBT, null));
                case EXPIRE -> {
                    Claim brief = new Claim(
                            claim.id(),
                            claim.owner(),
                            claim.fingerprint(),
                            claim.audience(),
                            claim.label(),
                            Duration.ZERO,
                            Duration.ofMillis(1));
                    check(step, store.renew(brief), ownsUnfinished, null);
                    if (ownsUnfinished) {
                        Thread.sleep(5);
                    }
                }
                case TAKE_OVER -> {
                    boolean lapsed = before != null
                            && before.state() == State.IN_DOUBT
                            && before.owner() == step.previousOwner();
                    if (step.owner() != step.previousOwner()) {
                        boolean taken = store.takeOver(
                                claim, claim(step.id(), step.previousOwner()).owner());
                        check(step, taken, lapsed || owns, owns ? before : running);
                    }
                }
                case COMPLETE ->
                    check(step, store.complete(claim, result), owns, new Model(step.owner(), State.DONE, result));
                case RELEASE -> check(step, store.release(claim.id(), claim.owner()), owns, null);
            }
            assertThat(store.find(claim.id()).map(found -> read(step.id(), found)))
                    .as("%s after %s", setup, step)
                    .isEqualTo(Optional.ofNullable(records.get(step.id())));
        }

        private void check(Step step, boolean answer, boolean expected, Model after) {
            assertThat(answer)
                    .as("%s: %s on %s", setup, step, records.get(step.id()))
                    .isEqualTo(expected);
            if (expected) {
                records.compute(step.id(), (id, before) -> after);
            }
        }

        private Model read(int id, StoredRecord found) {
            int owner = IntStream.range(0, 3)
                    .filter(each -> claim(id, each).owner().equals(found.owner()))
                    .findAny()
                    .orElseThrow();
            assertThat(found.fingerprint()).isEqualTo(claim(id, owner).fingerprint());
            return new Model(
                    owner,
                    found.isDone() ? State.DONE : found.isRunning() ? State.RUNNING : State.IN_DOUBT,
                    found.result());
        }

        private Claim claim(int id, int owner) {
            return claims.computeIfAbsent(
                    List.of(id, owner),
                    key -> new Claim(
                            ids.get(id),
                            UUID.randomUUID(),
                            random(16),
                            Bytes.EMPTY,
                            new Label("tests", "model", "key", "", ""),
                            LONG,
                            LONG));
        }

        private static Bytes random(int length) {
            byte[] bytes = new byte[length];
            ThreadLocalRandom.current().nextBytes(bytes);
            return Bytes.of(bytes);
        }
    }
}
