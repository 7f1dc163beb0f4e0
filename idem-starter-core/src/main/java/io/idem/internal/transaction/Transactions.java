package io.idem.internal.transaction;

import io.idem.internal.rules.Trace;
import io.idem.internal.transaction.Transaction.Outcome;
import io.idem.internal.work.Body;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;

/** The write transactions that are open on each thread. It follows every transaction manager that is a bean. */
public final class Transactions implements BeanPostProcessor, PriorityOrdered {

    public final JtaTransactions jta = new JtaTransactions(this);

    final RunningCalls calls;

    /** Says of a data source whether idem sees its statements. */
    final Predicate<Object> isWatched;

    @SuppressWarnings("ThreadLocalUsage") // Each application has its own.
    private final ThreadLocal<List<Transaction>> transactions = ThreadLocal.withInitial(ArrayList::new);

    public Transactions(RunningCalls calls, Predicate<Object> isWatched) {
        this.calls = calls;
        this.isWatched = isWatched;
    }

    /** Spring Boot gives listener beans only to the transaction manager that it makes itself. */
    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        follow(bean);
        return bean;
    }

    @Override
    public int getOrder() {
        return LOWEST_PRECEDENCE;
    }

    /** Starts to follow the bean's transactions, if it is a transaction manager and they are not followed yet. */
    public void follow(@Nullable Object bean) {
        if (bean instanceof ConfigurableTransactionManager configurable
                && bean instanceof PlatformTransactionManager manager
                && configurable.getTransactionExecutionListeners().stream()
                        .noneMatch(listener -> listener instanceof TransactionListener own && own.reportsTo(this))) {
            configurable.addListener(new TransactionListener(this, manager));
            jta.note(manager);
        }
    }

    /** The innermost transaction that work on this thread would join. */
    public @Nullable Transaction current() {
        return innermost(Transaction::isActive);
    }

    public @Nullable Transaction currentOn(Object dataSource) {
        return innermost(transaction -> transaction.isOpen() && transaction.isOn(dataSource));
    }

    public @Nullable Transaction outermost() {
        return open().stream().filter(Transaction::isOpen).findFirst().orElse(null);
    }

    /** The fence of the lock on this resource, if a transaction on this thread keeps that lock until its end. */
    public @Nullable Fence lockOn(String resource) {
        Transaction holder = innermost(transaction -> transaction.locks.containsKey(resource));
        return holder == null ? null : holder.locks.get(resource);
    }

    @Nullable
    Transaction innermost(Predicate<Transaction> wanted) {
        List<Transaction> open = open();
        for (int i = open.size() - 1; i >= 0; i--) {
            if (wanted.test(open.get(i))) {
                return open.get(i);
            }
        }
        return null;
    }

    private List<Transaction> open() {
        endSilentOnes();
        return transactions.get();
    }

    public void endSilentOnes() {
        List<Transaction> open = transactions.get();
        while (!open.isEmpty() && open.get(open.size() - 1).hasEndedSilently()) {
            end(open.get(open.size() - 1), Outcome.UNKNOWN);
        }
    }

    void begin(Transaction transaction) {
        open().add(transaction);
    }

    /** Runs the work with these transactions in place of the thread's own. */
    public @Nullable Object runIn(List<Transaction> open, Body work) throws Throwable {
        List<Transaction> own = transactions.get();
        transactions.set(open);
        try {
            return work.run();
        } finally {
            transactions.set(own);
        }
    }

    /** Throws a refusal if the commit must not happen. */
    public void beginCommit(Transaction transaction) {
        if (transaction.parent == null) {
            if (calls.hasAny()) {
                // Inside the commit, a flush that fails would look like a commit with an unknown outcome.
                transaction.flush();
            }
            calls.checkFences(transaction);
            transaction.fences.forEach(fence -> fence.check(transaction));
        }
        transaction.beginCommit();
    }

    public void end(Transaction transaction, Outcome outcome) {
        transactions.get().remove(transaction);
        Transaction parent = transaction.parent;
        if (parent != null && outcome != Outcome.ROLLED_BACK) {
            parent.records.putAll(transaction.records);
            parent.fences.addAll(transaction.fences);
            parent.writes.addAll(transaction.writes);
            var unused = parent.outcome.thenAccept(transaction.outcome::complete);
            return;
        }
        if (outcome != Outcome.UNKNOWN) {
            transaction.writes.forEach(write -> write.end(outcome == Outcome.COMMITTED ? Trace.STANDS : Trace.NOTHING));
        }
        if (parent == null && !transaction.idle) {
            calls.sawEndOf(transaction, outcome);
        }
        transaction.outcome.complete(outcome);
        transaction.ended.complete(null);
    }
}
