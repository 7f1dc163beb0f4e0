package io.idem.internal.blocking;

import io.idem.internal.blocking.Transaction.Outcome;
import io.idem.spi.Bytes;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.PriorityOrdered;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.util.ClassUtils;
import org.springframework.util.CollectionUtils;
import org.springframework.util.ReflectionUtils;

/** The write transactions and the guarded calls that are open on each thread. */
public final class Transactions implements BeanPostProcessor, PriorityOrdered {

    private final ThreadLocal<List<Transaction>> transactions = ThreadLocal.withInitial(ArrayList::new);
    private final ThreadLocal<List<CallContext>> calls = ThreadLocal.withInitial(ArrayList::new);

    private final LongAdder commits = new LongAdder();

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
                        .noneMatch(listener -> listener instanceof Listener own && own.belongsTo(this))) {
            configurable.addListener(new Listener(manager));
        }
    }

    /** The innermost transaction that work on this thread would join. */
    @Nullable
    Transaction current() {
        return innermost(Transaction::isActive);
    }

    @Nullable
    Transaction currentOn(Object dataSource) {
        return innermost(transaction -> transaction.isOpen() && transaction.isOn(dataSource));
    }

    @Nullable
    Transaction outermost() {
        return open().stream().filter(Transaction::isOpen).findFirst().orElse(null);
    }

    /** How many write transactions may have committed, on any thread. */
    long commits() {
        return commits.sum();
    }

    void enter(CallContext call) {
        calls.get().add(call);
    }

    void exit(CallContext call) {
        calls.get().remove(call);
    }

    @Nullable
    CallContext innermostCall() {
        return CollectionUtils.lastElement(calls.get());
    }

    boolean isInsideCall(Bytes id) {
        return calls.get().stream().anyMatch(call -> call.identity.id().equals(id));
    }

    /** The lock as a call or a transaction on this thread holds it. */
    @Nullable
    Lease heldLock(String resource) {
        for (CallContext call : calls.get()) {
            Locks.Held held = call.lock;
            if (held != null && held.resource().equals(resource)) {
                return held.lease();
            }
        }
        Transaction holder = innermost(transaction -> transaction.locks.containsKey(resource));
        return holder == null ? null : holder.locks.get(resource);
    }

    private @Nullable Transaction innermost(Predicate<Transaction> wanted) {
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

    /** Spring tells no listener of a commit that a synchronization stops with a {@code TransactionException}. */
    void endSilentOnes() {
        List<Transaction> open = transactions.get();
        while (!open.isEmpty() && open.get(open.size() - 1).execution.isCompleted()) {
            end(open.get(open.size() - 1), Outcome.UNKNOWN);
        }
    }

    private void end(Transaction transaction, Outcome outcome) {
        transactions.get().remove(transaction);
        Transaction parent = transaction.parent;
        if (parent == null) {
            if (!transaction.idle) {
                calls.get().forEach(call -> call.sawEndOf(transaction, outcome));
                commits.add(outcome == Outcome.ROLLED_BACK ? 0 : 1);
            }
            transaction.outcome.complete(outcome);
        } else if (outcome == Outcome.ROLLED_BACK) {
            transaction.outcome.complete(outcome);
        } else {
            parent.records.putAll(transaction.records);
            parent.fences.addAll(transaction.fences);
            var unused = parent.outcome.thenAccept(transaction.outcome::complete);
        }
    }

    private final class Listener implements TransactionExecutionListener {

        private final PlatformTransactionManager manager;

        /** The JDBC, JPA and Hibernate managers all have this method, but no type in common that declares it. */
        private final @Nullable Method getDataSource;

        Listener(PlatformTransactionManager manager) {
            this.manager = manager;
            this.getDataSource = ClassUtils.getMethodIfAvailable(manager.getClass(), "getDataSource");
        }

        boolean belongsTo(Transactions owner) {
            return owner == Transactions.this;
        }

        @Override
        public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
            if (failure != null) {
                return;
            }
            Transaction parent =
                    execution.isNewTransaction() ? null : innermost(open -> open.manager == manager && open.isActive());
            if (execution.isNewTransaction() ? !execution.isReadOnly() : parent != null) {
                open().add(new Transaction(execution, manager, parent, resource()));
            }
        }

        @Override
        public void beforeCommit(TransactionExecution execution) {
            with(execution, this::beforeCommit);
        }

        private void beforeCommit(Transaction transaction) {
            if (transaction.execution.isRollbackOnly()) {
                // The JPA manager goes through the motions of a commit, which cannot succeed.
                transaction.beginRollback();
                return;
            }
            if (transaction.parent == null) {
                if (!calls.get().isEmpty()) {
                    // Inside the commit, a flush that fails would look like a commit with an unknown outcome.
                    transaction.flush();
                }
                calls.get().forEach(call -> call.fences.forEach(fence -> fence.check(transaction)));
                transaction.fences.forEach(fence -> fence.check(transaction));
            }
            transaction.beginCommit();
        }

        @Override
        public void afterCommit(TransactionExecution execution, @Nullable Throwable failure) {
            with(execution, transaction -> end(transaction, failure == null ? Outcome.COMMITTED : Outcome.UNKNOWN));
        }

        @Override
        public void beforeRollback(TransactionExecution execution) {
            with(execution, Transaction::beginRollback);
        }

        @Override
        public void afterRollback(TransactionExecution execution, @Nullable Throwable failure) {
            with(execution, transaction -> end(transaction, transaction.outcomeOfRollback()));
        }

        private void with(TransactionExecution execution, Consumer<Transaction> step) {
            Optional.ofNullable(innermost(open -> open.execution == execution)).ifPresent(step);
        }

        private @Nullable Object resource() {
            Object dataSource = getDataSource == null ? null : ReflectionUtils.invokeMethod(getDataSource, manager);
            if (dataSource == null && manager instanceof ResourceTransactionManager resourceManager) {
                return resourceManager.getResourceFactory();
            }
            return dataSource;
        }
    }
}
