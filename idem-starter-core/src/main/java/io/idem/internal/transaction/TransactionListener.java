package io.idem.internal.transaction;

import io.idem.internal.transaction.Transaction.Outcome;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.util.function.SingletonSupplier;

/** Hears one manager's transactions begin and end, and fences their commits. */
final class TransactionListener implements TransactionExecutionListener {

    /** What a call sends to a broker is no effect: brokers deliver twice anyway. */
    private static final Pattern BROKER = Pattern.compile("org\\.springframework\\.(kafka|amqp|jms|pulsar)\\..*");

    private final Transactions transactions;
    private final PlatformTransactionManager manager;

    private final Supplier<@Nullable Object> resource;
    private final Supplier<Boolean> isOpaque = SingletonSupplier.of(this::findOutWhetherOpaque);

    TransactionListener(Transactions transactions, PlatformTransactionManager manager) {
        this.transactions = transactions;
        this.manager = manager;
        this.resource = TransactionResources.of(manager);
    }

    boolean reportsTo(Transactions other) {
        return transactions == other;
    }

    @Override
    public void afterBegin(TransactionExecution execution, @Nullable Throwable failure) {
        if (failure != null) {
            return;
        }
        Transaction parent = execution.isNewTransaction()
                ? null
                : transactions.innermost(
                        open -> open instanceof ThreadTransaction own && own.manager == manager && open.isActive());
        if (execution.isNewTransaction() ? !execution.isReadOnly() : parent != null) {
            Transaction transaction = new ThreadTransaction(
                    execution, manager, parent, resource.get(), isOpaque.get(), transactions.calls);
            transactions.begin(transaction);
            if (transaction.isOpaque() && parent == null) {
                transaction.assumeWrite();
            }
        }
    }

    @Override
    public void beforeCommit(TransactionExecution execution) {
        with(execution, this::beforeCommit);
    }

    private void beforeCommit(Transaction transaction) {
        if (transaction.isRollbackOnly()) {
            // The JPA manager goes through the motions of a commit, which cannot succeed.
            transaction.beginRollback();
            return;
        }
        transactions.beginCommit(transaction);
    }

    @Override
    public void afterCommit(TransactionExecution execution, @Nullable Throwable failure) {
        with(
                execution,
                transaction -> transactions.end(transaction, failure == null ? Outcome.COMMITTED : Outcome.UNKNOWN));
    }

    @Override
    public void beforeRollback(TransactionExecution execution) {
        with(execution, Transaction::beginRollback);
    }

    @Override
    public void afterRollback(TransactionExecution execution, @Nullable Throwable failure) {
        with(execution, transaction -> transactions.end(transaction, transaction.outcomeOfRollback()));
    }

    private void with(TransactionExecution execution, Consumer<Transaction> step) {
        Transaction transaction =
                transactions.innermost(open -> open instanceof ThreadTransaction own && own.execution == execution);
        if (transaction != null) {
            step.accept(transaction);
        }
    }

    private boolean findOutWhetherOpaque() {
        Object own = resource.get();
        return !BROKER.matcher(manager.getClass().getName()).matches()
                && (own == null || !transactions.isWatched.test(own));
    }
}
