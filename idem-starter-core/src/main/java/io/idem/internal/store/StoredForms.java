package io.idem.internal.store;

import java.nio.ByteBuffer;
import java.util.UUID;

/** What the table and Redis write alike. */
public final class StoredForms {

    private StoredForms() {}

    public static byte[] bytesOf(UUID owner) {
        return ByteBuffer.allocate(16)
                .putLong(owner.getMostSignificantBits())
                .putLong(owner.getLeastSignificantBits())
                .array();
    }

    public static UUID owner(ByteBuffer in) {
        return new UUID(in.getLong(), in.getLong());
    }
}
