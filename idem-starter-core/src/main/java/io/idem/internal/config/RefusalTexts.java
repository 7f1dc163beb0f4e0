package io.idem.internal.config;

import io.idem.IdempotencyException;
import java.util.Locale;
import java.util.Optional;
import org.springframework.context.MessageSource;

/** What a client is told of a refusal, in whichever protocol. */
public final class RefusalTexts {

    private RefusalTexts() {}

    /** The application's own text, or else idem's. */
    public static String of(IdempotencyException refusal, MessageSource messages, Locale locale) {
        for (String code : refusal.getCodes()) {
            String replaced = messages.getMessage(code, refusal.getArguments(), "", locale);
            if (replaced != null && !replaced.isEmpty()) {
                return replaced;
            }
        }
        return refusal.detail(locale);
    }

    public static Optional<Long> secondsToWait(IdempotencyException refusal) {
        return refusal.retryAfter().map(wait -> Math.max(1, wait.plusMillis(999).toSeconds()));
    }
}
