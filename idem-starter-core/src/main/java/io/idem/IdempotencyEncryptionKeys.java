package io.idem;

import java.util.List;
import javax.crypto.SecretKey;

/** The AES keys for stored results. A bean of this type replaces {@code idem.encryption.keys}. */
@FunctionalInterface
public interface IdempotencyEncryptionKeys {

    /**
     * Returns one key or more. The first encrypts, and each is tried for decrypting. It is asked before every call, so keep
     * what a key service has answered. If it throws, the call is refused with {@code store-unavailable}.
     */
    List<SecretKey> current();
}
