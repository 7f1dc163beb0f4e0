package io.idem.internal.token;

import io.idem.IdempotencyException.TokenInvalid;
import io.idem.internal.key.Identities;
import io.idem.internal.key.Identity.TokenTerms;
import io.idem.internal.store.TableStore;
import io.idem.spi.Bytes;
import io.idem.spi.Label;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.function.Supplier;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.util.function.SingletonSupplier;

/**
 * Tokens with a table: {@code stem.expiry.ttl.mac}. Issuing one writes nothing, and the record makes it one-time, so
 * these tokens never depend on Redis.
 */
final class SignedTokens {

    private static final String ALGORITHM = "HmacSHA256";
    private static final String SECRET = "token secret";
    private static final int RADIX = 36;

    private final TableStore table;
    private final Identities identities;
    private final Supplier<SecretKeySpec> secret = SingletonSupplier.of(this::loadSecret);

    SignedTokens(TableStore table, Identities identities) {
        this.table = table;
        this.identities = identities;
    }

    /** Returns a token that starts with the stem, which is random. */
    String issue(String stem, String operation, String holder, Duration ttl) {
        long expiry = table.now().plus(ttl).toEpochMilli();
        String signed = stem + "." + Long.toString(expiry, RADIX) + "." + Long.toString(ttl.toMillis(), RADIX);
        return sign(signed, operation, holder);
    }

    /** Refuses what can be refused without the record. The claim checks the terms. */
    TokenTerms verify(String token, String operation, String holder) {
        String signed = token.substring(0, Math.max(0, token.lastIndexOf('.')));
        // Texts are compared, not decoded bytes: Base64 has several spellings, and each would be a fresh key.
        if (!MessageDigest.isEqual(ascii(sign(signed, operation, holder)), ascii(token))) {
            throw new TokenInvalid();
        }
        String[] parts = signed.split("\\.", -1);
        return new TokenTerms(
                Duration.ofMillis(Long.parseLong(parts[2], RADIX)),
                Instant.ofEpochMilli(Long.parseLong(parts[1], RADIX)));
    }

    private String sign(String signed, String operation, String holder) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(secret.get());
            byte[] code =
                    mac.doFinal(identities.recordId(operation, holder, signed).array());
            return signed + "." + Base64.getUrlEncoder().withoutPadding().encodeToString(Arrays.copyOf(code, 18));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every JDK has " + ALGORITHM, e);
        }
    }

    /** Each node offers a random secret, and all use the one that the table has kept. */
    private SecretKeySpec loadSecret() {
        byte[] random = new byte[32];
        new SecureRandom().nextBytes(random);
        Bytes id = new Identities(identities.namespace()).recordId(Label.INTERNAL, "", SECRET);
        Bytes kept = table.secret(id, Label.internal(identities.namespace(), SECRET), Bytes.of(random));
        return new SecretKeySpec(kept.array(), ALGORITHM);
    }

    private static byte[] ascii(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }
}
