package io.idem.tests.support;

import java.util.UUID;

public final class Keys {

    private Keys() {}

    public static String fresh() {
        return UUID.randomUUID().toString();
    }
}
