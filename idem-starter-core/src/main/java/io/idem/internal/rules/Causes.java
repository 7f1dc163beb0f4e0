package io.idem.internal.rules;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** An exception and its causes. Libraries' types are known by name, so that none is linked. */
record Causes(List<Throwable> all) {

    private static final int MAX_CAUSES = 32;

    /** Stops at a refusal: an inner guarded call that was refused did nothing, whatever its store's trouble was. */
    static Causes of(Throwable failure) {
        List<Throwable> causes = new ArrayList<>();
        for (Throwable cause = failure; cause != null && causes.size() < MAX_CAUSES; cause = cause.getCause()) {
            causes.add(cause);
            if (is(cause, "io.idem.IdempotencyException")) {
                break;
            }
        }
        return new Causes(causes);
    }

    /** The failure itself, and the earlier tries that a client has kept as suppressed exceptions. */
    static List<Causes> triesOf(Throwable failure, Predicate<Causes> leftOut) {
        List<Causes> tries = new ArrayList<>(List.of(of(failure)));
        for (int i = 0; i < tries.size() && tries.size() < MAX_CAUSES; i++) {
            if (!leftOut.test(tries.get(i))) {
                tries.get(i).all.stream()
                        .flatMap(cause -> Stream.of(cause.getSuppressed()))
                        .forEach(earlier -> tries.add(of(earlier)));
            }
        }
        return tries.stream().filter(leftOut.negate()).toList();
    }

    boolean any(Predicate<Throwable> test) {
        return all.stream().anyMatch(test);
    }

    /** Whether one of them is of a class, or under a package, whose name starts like one of these. */
    boolean anyOf(String... names) {
        return any(cause -> is(cause, names));
    }

    /** Whether one of the innermost frames of its stack is under one of these packages. */
    static boolean isRaisedIn(Throwable cause, int frames, String... packages) {
        return Stream.of(cause.getStackTrace())
                .limit(frames)
                .anyMatch(frame -> Stream.of(packages).anyMatch(frame.getClassName()::startsWith));
    }

    static boolean is(Throwable cause, String... names) {
        return Stream.<Class<?>>iterate(cause.getClass(), Objects::nonNull, Class::getSuperclass)
                .anyMatch(type -> Stream.of(names).anyMatch(type.getName()::startsWith));
    }
}
