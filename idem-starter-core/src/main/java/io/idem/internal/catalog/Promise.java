package io.idem.internal.catalog;

/** How an operation holds its record, and why. The engine chooses for each call, and this says beforehand what it will choose. */
public enum Promise {
    TRANSACTIONAL("its transaction is on the database of idem's table"),
    STORE_STANDS_APART("the store cannot take part in a transaction"),
    HAS_IN_DOUBT_FOR("it has inDoubtFor, which names an effect outside any transaction"),
    NO_TRANSACTION("the guarded method itself has no @Transactional that begins a write transaction"),
    OTHER_DATABASE("its transaction is not on the DataSource or ConnectionFactory of idem's table"),
    ONE_WRITER("the database allows one writer at a time"),
    AS_ITS_CALLER(
            "it has no transaction of its own. It is transactional only where its caller has one on the database of idem's table");

    public final String reason;

    Promise(String reason) {
        this.reason = reason;
    }

    public String word() {
        return this == TRANSACTIONAL ? "transactional" : "leased";
    }
}
