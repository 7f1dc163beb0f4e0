package io.idem.testservers;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** How a test passes settings to an application in a {@link ChildJvm}, and how the application reports its port. */
public final class ChildNodes {

    private static final String READY = "Listening on ";

    private ChildNodes() {}

    /** Turns settings into arguments for the child's {@code main}: each name is followed by its value. */
    public static List<String> argumentsFor(Map<String, String> settings) {
        return settings.entrySet().stream()
                .flatMap(setting -> Stream.of(setting.getKey(), setting.getValue()))
                .toList();
    }

    /** Called in the child, to read what {@link #argumentsFor} has made. */
    public static Map<String, String> settingsIn(String... arguments) {
        Map<String, String> settings = new HashMap<>();
        for (int i = 0; i < arguments.length; i += 2) {
            settings.put(arguments[i], arguments[i + 1]);
        }
        return settings;
    }

    /** Called in the child when the application has started. */
    public static void announce(RunningApplication application) {
        System.out.println(READY + application.port());
    }

    /** Waits until the child has announced its application, and returns the application's port. */
    public static int awaitPort(ChildJvm child) {
        return Integer.parseInt(child.awaitLine(READY).substring(READY.length()));
    }
}
