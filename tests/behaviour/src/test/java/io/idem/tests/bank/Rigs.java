package io.idem.tests.bank;

import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The nodes that the tests of one class share: two for each set-up, started when they are first asked for. */
public final class Rigs implements AfterAllCallback {

    private final Map<Setup, Map<String, String>> stores = new EnumMap<>(Setup.class);
    private final Map<Setup, Rig> first = new EnumMap<>(Setup.class);
    private final Map<Setup, Rig> second = new EnumMap<>(Setup.class);
    private final UnaryOperator<Node.Builder> settings;
    private final Class<?>[] beans;

    public Rigs(UnaryOperator<Node.Builder> settings, Class<?>... beans) {
        this.settings = settings;
        this.beans = beans;
    }

    public synchronized Rig on(Setup setup) {
        return first.computeIfAbsent(setup, this::start);
    }

    /** Another node on the same stores. Memory cannot be shared, so there it is the same node. */
    public synchronized Rig otherOn(Setup setup) {
        return setup == Setup.MEMORY ? on(setup) : second.computeIfAbsent(setup, this::start);
    }

    private Rig start(Setup setup) {
        return Rig.start(settings.apply(Node.on(stores.computeIfAbsent(setup, Setup::fresh))), beans);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        first.values().forEach(Rig::close);
        second.values().forEach(Rig::close);
    }
}
