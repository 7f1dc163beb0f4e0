package io.idem.tests.bank;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import io.idem.Idempotency;
import io.idem.IdempotencyException.OutcomeUnknown;
import io.idem.IdempotencyRecords;
import io.idem.internal.key.Identities;
import io.idem.internal.store.ChosenStores;
import io.idem.spi.Bytes;
import io.idem.spi.Claim;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** A node with the {@link Bank} and its {@link Counter}, and the steps that tests of them share. */
public record Rig(Node node) implements AutoCloseable {

    /** The body of a call that must be answered from its record. */
    public static final Callable<String> MUST_NOT_RUN = () -> {
        throw new AssertionError("The method ran");
    };

    public static Rig start(Node.Builder builder, Class<?>... more) {
        return new Rig(builder.start(Stream.concat(Stream.of(Bank.class, Counter.class), Stream.of(more))
                .toArray(Class<?>[]::new)));
    }

    /** Waits long enough for a busy machine, and polls on this thread. */
    public static void eventually(org.awaitility.core.ThrowingRunnable assertion) {
        await().atMost(Duration.ofSeconds(60))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .pollInSameThread()
                .untilAsserted(assertion);
    }

    /** The first answer that does not ask for a retry. */
    public static Reply settled(Request request) {
        AtomicReference<Reply> reply = new AtomicReference<>();
        eventually(() -> {
            reply.set(request.send());
            assertThat(reply.get().header("Retry-After")).as(reply.get().text()).isEmpty();
        });
        return reply.get();
    }

    public static void afterCommit(Runnable step) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                step.run();
            }
        });
    }

    public Bank bank() {
        return node.bean(Bank.class);
    }

    public IdempotencyRecords records() {
        return node.bean(IdempotencyRecords.class);
    }

    public Idempotency.Call<String> call(String key) {
        return node.bean(Idempotency.class)
                .call("lambda", key, key, String.class)
                .waitFor(Duration.ZERO);
    }

    public JdbcTemplate jdbc() {
        return new JdbcTemplate(node.bean(DataSource.class));
    }

    public HikariPoolMXBean pool() {
        return node.bean(HikariDataSource.class).getHikariPoolMXBean();
    }

    public Request post(String path, String key) {
        return node.post(path).key(key);
    }

    public String token() {
        return node.post("/idem/tokens/form").send().is("200").member("token");
    }

    public void planFirstRun(String key, Callable<ResponseEntity<String>> plan) {
        node.bean(Counter.class).planFirstRun(key, plan);
    }

    public int rows(String key) {
        return node.effects(key);
    }

    /** Adds a row, passes the key's pause, and returns a receipt that no other run has. */
    public String debit(String key) {
        node.bean(Effects.class).add(key);
        Pause.point(key);
        return Keys.fresh();
    }

    public Callable<String> debiting(String key) {
        return () -> debit(key);
    }

    public Callable<String> debitingThenThrowing(String key, Exception failure) {
        return () -> {
            debit(key);
            throw failure;
        };
    }

    public <T> T inTransaction(Callable<T> work) {
        return inTransaction(Isolation.DEFAULT, work);
    }

    public <T> T inTransaction(Isolation isolation, Callable<T> work) {
        TransactionTemplate template = new TransactionTemplate(node.bean(PlatformTransactionManager.class));
        template.setIsolationLevel(isolation.value());
        return template.execute(status -> unchecked(work));
    }

    public <T> T inOwnTransaction(Callable<T> work) {
        TransactionTemplate template = new TransactionTemplate(node.bean(PlatformTransactionManager.class));
        template.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        return template.execute(status -> unchecked(work));
    }

    /** Does the work in a transaction that then rolls back. */
    public void rolledBack(Callable<?> work) {
        new TransactionTemplate(node.bean(PlatformTransactionManager.class)).executeWithoutResult(status -> {
            unchecked(work);
            status.setRollbackOnly();
        });
    }

    public Bytes recordId(String operation, String key) {
        return node.bean(Identities.class).recordId(operation, "", key);
    }

    public Bytes lockId(String resource) {
        return node.bean(Identities.class).recordId(Label.INTERNAL, "lock", resource);
    }

    /** Writes the lease of a running record or a lock as its owner would. Zero is a lease that has lapsed. */
    public void setLease(Bytes id, Duration lease) {
        ChosenStores stores = node.bean(ChosenStores.class);
        StoredRecord record = stores.truth().find(id).orElseThrow();
        assertThat(stores.truth().renew(Claim.like(record, record.owner(), lease, Duration.ofHours(1))))
                .isTrue();
        if (stores.cache() != null) {
            stores.cache().evict(id);
        }
    }

    /** The key is free: the next call runs, and the one after it is a replay. No other row has the key. */
    public void assertRunsOnce(Bank.Guarded method, String key) throws Exception {
        assertThat(rows(key)).isZero();
        assertReplays(method, key, method.call(key, debiting(key)));
    }

    public void assertReplays(Bank.Guarded method, String key, String receipt) throws Exception {
        assertThat(method.call(key, MUST_NOT_RUN)).isEqualTo(receipt);
        assertThat(rows(key)).isOne();
    }

    public void assertInDoubt(Bank.Guarded method, String key) {
        assertThatThrownBy(() -> method.call(key, MUST_NOT_RUN)).isInstanceOf(OutcomeUnknown.class);
    }

    public void assertRunsOnce(Request request, String key) {
        assertThat(rows(key)).isZero();
        assertReplays(request, key, request.send().is("201"));
    }

    public void assertReplays(Request request, String key, Reply first) {
        request.send().replays(first);
        assertThat(rows(key)).isOne();
    }

    public static <T> T unchecked(Callable<T> work) {
        try {
            return work.call();
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() {
        node.close();
    }
}
