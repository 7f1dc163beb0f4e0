package io.idem;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a bean's method take effect once per key. Every repeat gets the first answer.
 *
 * <p>With the table, and a write transaction on its {@code DataSource}, the record commits together with the method's
 * rows. Otherwise the call holds a lease. idem watches what the method writes and sends, and lets a failed call run
 * again only if it has left nothing behind. If it has, or may have, the call is <em>in doubt</em>.
 *
 * <p>Expressions are SpEL over the method's parameters. Durations have a unit ({@code "30s"}, {@code "7d"},
 * {@code "PT2H"}) and may be {@code ${placeholders}}. As with {@code @Transactional}, a call from the same object
 * does not pass through the guard.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface Idempotent {

    /**
     * The operation. Keys of two operations never meet. A handler's default is its HTTP method and route, such as
     * {@code POST /accounts/{}/debit}; other methods and tokens need a name.
     */
    String name() default "";

    /** Where the key comes from, unless {@link #key} is set. A service's method takes it from the current request. */
    KeySource source() default KeySource.HEADER;

    /** An expression for a business key, such as {@code "#event.paymentId"}. Null or blank is a missing key. */
    String key() default "";

    /** Whether a call without a key is refused. If not, it just runs. */
    boolean required() default true;

    /** Whose key it is, and who may see the answer. */
    KeyScope scope() default KeyScope.AUTO;

    /** An expression for what a repeat must match. The default is the whole request. */
    String fingerprint() default "";

    /**
     * How long the result is replayed, from completion, or {@code "forever"}. The default is {@code idem.retention},
     * and {@code idem.content-window} for {@link KeySource#CONTENT}.
     */
    String retention() default "";

    /** How long a repeat waits for the running call's answer. The default is 0 for a header's key, else 10 seconds. */
    String waitFor() default "";

    /**
     * An expression over {@code #result}. True says that the call has failed: the transaction that the method runs in is
     * rolled back, and the key is freed unless the call has left another effect.
     */
    String unless() default "";

    /** An expression for a resource. Calls that name the same text run one at a time, whatever their key or node. */
    String lock() default "";

    /**
     * A method of the same bean, with the same parameters, that looks up whether this caller's request was done. It
     * returns an {@code Optional} of the result, and throws if it cannot tell. It is asked about a call in doubt, and
     * after a unique-index violation.
     */
    String recover() default "";

    /** What a repeat of a call in doubt gets, when there is no {@link #recover}. */
    WhenInDoubt whenInDoubt() default WhenInDoubt.REJECT;

    /**
     * Exceptions, also as causes, after which the outcome is unknown. Set it on a method with an effect that idem
     * cannot see, such as a provider's SDK: the claim then commits before the method's transaction begins, and the
     * effect counts as made once the method has returned, or the database has failed.
     */
    Class<? extends Throwable>[] inDoubtFor() default {};

    /**
     * How long a call may stay open before idem retries it by itself, such as {@code "1m"}. Without this, a charge whose
     * booking has failed waits for the client's retry, which may never come.
     *
     * <p>The <em>finisher</em> does what the client's retry would do, and nothing more. It goes on after a crash, a failure of
     * the database, a step in doubt, or a handler's 5xx, 408, 425 or 429. It never books for a client who was told no. It
     * stores the method's arguments while the call is open, so they must be plain data. See also
     * {@link IdempotencyFinishContext}.
     */
    String finishAfter() default "";
}
