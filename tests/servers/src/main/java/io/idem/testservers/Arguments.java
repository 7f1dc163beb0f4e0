package io.idem.testservers;

import java.util.List;
import java.util.stream.Stream;

/** Command lines. */
final class Arguments {

    private Arguments() {}

    static List<String> join(List<String> first, String... rest) {
        return join(first, List.of(rest));
    }

    static List<String> join(List<String> first, List<String> rest) {
        return Stream.concat(first.stream(), rest.stream()).toList();
    }
}
