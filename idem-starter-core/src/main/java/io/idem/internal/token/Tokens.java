package io.idem.internal.token;

import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.IdempotencySetupException;
import io.idem.IdempotencyTokens;
import io.idem.KeyScope;
import io.idem.internal.key.Caller;
import io.idem.internal.key.Callers;
import io.idem.internal.key.Digest;
import io.idem.internal.key.Identities;
import io.idem.internal.key.Identity;
import io.idem.internal.store.TableStore;
import io.idem.spi.Bytes;
import io.idem.spi.IdempotencyStore;
import io.idem.spi.StoreException;
import io.idem.spi.TokenStore;
import java.time.Duration;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Issues tokens, bound to an operation and a caller, and turns one that comes back into a call's identity. */
public final class Tokens implements IdempotencyTokens {

    /**
     * The first character gives the format, and says whether the token is bound to a session. One issued before the
     * client had a session must stay good when it gets one.
     */
    private static final String WITH_SESSION = "s";

    private static final String WITHOUT_SESSION = "t";

    /** The two functions take the name of an operation. */
    public record Settings(
            Predicate<String> isOperation, Function<String, Duration> ttl, boolean bindAddress, int maxPerMinute) {}

    private final Identities identities;
    private final Callers callers;
    private final Settings settings;
    private final IdempotencyStore store;
    private final @Nullable SignedTokens signed;
    private final TokenRate rate;

    public Tokens(IdempotencyStore store, Identities identities, Callers callers, Settings settings) {
        this.identities = identities;
        this.callers = callers;
        this.settings = settings;
        this.store = store;
        this.signed = store instanceof TableStore table ? new SignedTokens(table, identities) : null;
        this.rate = new TokenRate(settings.maxPerMinute(), System::nanoTime);
    }

    /** Stops the start if the store cannot serve tokens. */
    public void checkStore() {
        if (signed == null && !(store instanceof TokenStore)) {
            throw new IdempotencySetupException(
                    "A method has source = TOKEN, but the application's IdempotencyStore cannot keep tokens.",
                    "Have it implement TokenStore.");
        }
    }

    public Duration ttl(String name) {
        return settings.ttl().apply(name);
    }

    @Override
    public String issue(String name) {
        if (!settings.isOperation().test(name)) {
            throw new IllegalArgumentException("No @Idempotent method with source = TOKEN is named '" + name + "'");
        }
        Caller caller = callers.current(KeyScope.CALLER).distinct();
        rate.count(caller.name() != null ? "name " + identities.inTenant(caller.name()) : caller.address());
        String stem = (caller.nextSession() != null ? WITH_SESSION : WITHOUT_SESSION)
                + UUID.randomUUID().toString().replace("-", "");
        String holder = holder(caller, caller.nextSession());
        try {
            if (signed != null) {
                return signed.issue(stem, name, holder, ttl(name));
            }
            // The token waits under the id of its future record, and the claim takes it in the same step. So if Redis
            // loses a record it loses the token too, and nothing runs twice.
            ((TokenStore) store).putToken(identities.recordId(name, holder, stem), ttl(name));
            return stem;
        } catch (StoreException e) {
            throw new StoreUnavailable(e);
        }
    }

    public Identity identify(String name, String token, Caller caller, Bytes fingerprint) {
        String holder = holder(caller, token.startsWith(WITH_SESSION) ? caller.session() : null);
        try {
            return identities
                    .ofToken(name, token, holder, caller, fingerprint)
                    .withToken(
                            signed != null
                                    ? signed.verify(token, name, holder)
                                    : new Identity.TokenTerms(ttl(name), null));
        } catch (StoreException e) {
            throw new StoreUnavailable(e);
        }
    }

    private String holder(Caller caller, @Nullable String session) {
        String who = session == null
                ? Objects.toString(caller.name(), "")
                : "session:" + new Digest().add(session).shortened().hex();
        return settings.bindAddress() ? who + " at " + caller.address() : who;
    }
}
