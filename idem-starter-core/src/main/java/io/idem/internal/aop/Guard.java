package io.idem.internal.aop;

import io.idem.Idempotent;
import io.idem.KeyScope;
import io.idem.KeySource;
import io.idem.internal.config.Durations;
import io.idem.internal.messaging.Acknowledgements;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.StringValueResolver;

/** A method's {@link Idempotent}, parsed and checked once. */
public final class Guard {

    static final String NO_REQUEST =
            "the method would take its key from an HTTP request, but its thread has no request. To give the method a business key, set key, such as key = \"#event.id\"";

    public final Signature signature;
    public final Idempotent annotation;

    /** Whether the method has no annotation of its own, and is guarded where a path rule matches. */
    public final boolean byRule;

    /** Null if the method has no {@code finishAfter}. */
    public final @Nullable FinishAfter finishAfter;

    final String name;
    final @Nullable ParameterExpression key;
    final @Nullable ParameterExpression fingerprint;
    final @Nullable ParameterExpression unless;
    final @Nullable ParameterExpression lock;
    final @Nullable Method recover;
    final @Nullable Duration retention;
    final @Nullable Duration waitFor;
    public final boolean handler;
    public final boolean listener;
    private volatile boolean ruled;

    /** @throws IllegalArgumentException with the reason, if the annotation cannot work on this method */
    Guard(
            Signature signature,
            Idempotent annotation,
            boolean byRule,
            StandardEvaluationContext expressions,
            StringValueResolver placeholders) {
        Method method = signature.method();
        this.signature = signature;
        this.annotation = annotation;
        this.byRule = byRule;
        this.name = annotation.name().strip();
        this.handler = Signature.isHandler(method);
        this.listener = Acknowledgements.isListener(method);
        this.key = ifSet(annotation.key(), text -> new ParameterExpression("key", text, method, expressions));
        this.fingerprint = ifSet(
                annotation.fingerprint(), text -> new ParameterExpression("fingerprint", text, method, expressions));
        this.unless = ifSet(annotation.unless(), text -> new ParameterExpression("unless", text, method, expressions));
        this.lock = ifSet(annotation.lock(), text -> new ParameterExpression("lock", text, method, expressions));
        this.recover = ifSet(annotation.recover(), signature::recoverMethod);
        this.retention = ifSet(
                annotation.retention(),
                text -> Durations.checkRetention("retention", duration("retention", text, placeholders)));
        this.waitFor = ifSet(
                annotation.waitFor(), text -> Durations.checkWait("waitFor", duration("waitFor", text, placeholders)));
        this.finishAfter = ifSet(
                annotation.finishAfter(),
                text -> new FinishAfter(
                        checkPause(duration("finishAfter", text, placeholders)),
                        signature,
                        handler,
                        String.valueOf(placeholders.resolveStringValue("${idem.caller.header:}"))));
        signature.checkCanBeGuarded();
        checkKey();
    }

    /** Called at the start, if some request to this handler may match a path rule. */
    public void noteRule() {
        ruled = true;
    }

    public boolean isRuled() {
        return ruled;
    }

    /** Whether the client sends the key, as a header or a form field. */
    public boolean takesClientKey() {
        return key == null && annotation.source() != KeySource.CONTENT;
    }

    /** Whether a request on these terms that sends no key has nothing to be guarded by. */
    public boolean letsKeylessPass(HttpCall.Terms terms) {
        return !terms.required() && takesClientKey() && annotation.lock().isBlank();
    }

    /** Whether it is a service's method, whose key comes from whichever request leads to it. */
    boolean takesKeyFromCurrentRequest() {
        return takesClientKey() && !handler;
    }

    public boolean takesToken() {
        return annotation.source() == KeySource.TOKEN;
    }

    public boolean needsArgumentsForItsIdentity() {
        return key != null || fingerprint != null;
    }

    public boolean fingerprintsRequest() {
        return fingerprint == null;
    }

    private static Duration checkPause(Duration pause) {
        return Durations.checkWait("finishAfter", Durations.checkRetention("finishAfter", pause));
    }

    private void checkKey() {
        if (finishAfter != null && annotation.source() == KeySource.CONTENT) {
            throw new IllegalArgumentException(
                    "finishAfter needs a key, and with CONTENT the same content soon counts as a new call");
        }
        if (key != null && annotation.source() != KeySource.HEADER) {
            throw new IllegalArgumentException("the annotation has both a key and a source. Remove one of the two");
        }
        if (key != null && key.isConstant()) {
            throw new IllegalArgumentException(
                    "the expression in key names no parameter, so all calls would have the same key");
        }
        if (takesKeyFromCurrentRequest() && (listener || signature.isAsync())) {
            throw new IllegalArgumentException(NO_REQUEST);
        }
        if (!handler && fingerprint == null && signature.takesReactiveArgument()) {
            throw new IllegalArgumentException(
                    "the method has a reactive parameter, which idem cannot compare with the argument of a retry. Pass the plain value, or set fingerprint");
        }
        if (name.isEmpty() && (!handler || takesToken())) {
            throw new IllegalArgumentException(
                    "the annotation needs a name, which keeps this method's keys apart from the keys of other methods");
        }
        if (takesToken() && annotation.scope() == KeyScope.GLOBAL) {
            throw new IllegalArgumentException("a token belongs to one caller, so its scope cannot be GLOBAL");
        }
        if (takesToken() && !name.matches("[\\p{L}\\p{N}._~:@+-]+")) {
            throw new IllegalArgumentException(
                    "the name is part of the token endpoint's URL, so the name may contain only letters, digits and . _ - :");
        }
    }

    private static Duration duration(String attribute, String text, StringValueResolver placeholders) {
        return Durations.parse(attribute, String.valueOf(placeholders.resolveStringValue(text)));
    }

    private static <T> @Nullable T ifSet(String attribute, Function<String, T> parser) {
        return attribute.isBlank() ? null : parser.apply(attribute);
    }
}
