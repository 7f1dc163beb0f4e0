package io.idem.internal.codec;

import io.idem.IdempotencyEncryptionKeys;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.spi.Bytes;
import java.security.GeneralSecurityException;
import java.security.ProviderException;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.List;
import javax.crypto.Cipher;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * AES-GCM for results: {@code E}, a random nonce, and the ciphertext with its tag. The record's id is authenticated too,
 * so a result that is copied to another record does not open there.
 *
 * @param keys null where results are stored plain
 */
public record Encryption(@Nullable IdempotencyEncryptionKeys keys) {

    private static final byte KIND = 'E';
    private static final int NONCE_BYTES = 12;
    private static final int HEAD_BYTES = 1 + NONCE_BYTES;
    private static final int TAG_BITS = 128;
    private static final SecureRandom RANDOM = new SecureRandom();

    /** Takes the keys as they are now, before a call has done anything that they would be missed for. */
    public Envelope of(Bytes id) {
        try {
            List<SecretKey> current = keys == null ? List.of() : List.copyOf(keys.current());
            if (keys != null) {
                cipher(Cipher.ENCRYPT_MODE, current.get(0), new byte[HEAD_BYTES], id);
            }
            return new Envelope(id, current);
        } catch (GeneralSecurityException | RuntimeException e) {
            throw new StoreUnavailable(new IllegalStateException("There is no AES key for results", e));
        }
    }

    /** One record's way into the store, and back. */
    public record Envelope(Bytes id, List<SecretKey> keys) {

        public boolean encrypts() {
            return !keys.isEmpty();
        }

        public Bytes seal(Bytes result) {
            if (!encrypts()) {
                return result;
            }
            byte[] head = new byte[HEAD_BYTES];
            RANDOM.nextBytes(head);
            head[0] = KIND;
            try {
                Cipher cipher = cipher(Cipher.ENCRYPT_MODE, keys.get(0), head, id);
                byte[] sealed = Arrays.copyOf(head, HEAD_BYTES + cipher.getOutputSize(result.length()));
                cipher.doFinal(result.array(), 0, result.length(), sealed, HEAD_BYTES);
                return Bytes.of(sealed);
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException("A key that has worked before does not encrypt", e);
            }
        }

        /** Null if no key opens it. A plain result is returned as it is. */
        public @Nullable Bytes open(@Nullable Bytes stored) {
            if (stored == null || stored.array()[0] != KIND) {
                return stored;
            }
            for (SecretKey key : keys) {
                try {
                    return Bytes.of(cipher(Cipher.DECRYPT_MODE, key, stored.array(), id)
                            .doFinal(stored.array(), HEAD_BYTES, stored.length() - HEAD_BYTES));
                } catch (GeneralSecurityException | IllegalArgumentException | ProviderException anotherKeys) {
                    // The next may be the one.
                }
            }
            LoggerFactory.getLogger(Encryption.class)
                    .warn("The result of record {} is encrypted, and none of this node's keys opens it", id.hex());
            return null;
        }
    }

    private static Cipher cipher(int mode, SecretKey key, byte[] head, Bytes id) throws GeneralSecurityException {
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(mode, key, new GCMParameterSpec(TAG_BITS, head, 1, NONCE_BYTES));
        cipher.updateAAD(id.array());
        return cipher;
    }
}
