package io.idem.internal.rules;

/** Something that is known about one run under a claim. */
public enum Fact {
    /** The method has {@code inDoubtFor}: it acts where no rollback reaches. */
    DECLARES_EFFECT,
    /** The method has {@code recover}. */
    RECOVERS,
    /** The method has {@code RERUN}. */
    RERUNS,

    /** The record is written in the transaction that the method runs in. */
    TRANSACTIONAL,
    /** The claim replaced a record in doubt. */
    TOOK_OVER,
    /** {@code recover} has said that the work was not done. */
    RECOVERED_NOTHING,
    /** The method was called. */
    ENTERED,
    /** The method returned a success, whatever became of it while it was rendered. */
    SUCCEEDED,
    /** The failure became a response that a repeat could be given. */
    CLIENT_ERROR,

    /** The transaction that the method ran in, its own or its caller's, has committed. */
    COMMITTED,
    /** That transaction has rolled back. */
    ROLLED_BACK,
    /** That transaction's commit got no answer. */
    COMMIT_LOST,
    /** Another transaction of the call has committed. */
    OTHER_COMMITTED,
    /** Another transaction of the call has rolled back. */
    OTHER_ROLLED_BACK,
    /** Something may or may not have happened: another commit, or a call to another system, got no answer. */
    NO_ANSWER,
    /** idem has stopped a commit, because the call had lost its record or its lock. */
    FENCED
}
