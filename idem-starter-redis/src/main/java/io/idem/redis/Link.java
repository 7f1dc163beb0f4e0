package io.idem.redis;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** The way to a Redis through one of its clients. Every method waits no longer than idem's time-out. */
interface Link {

    /**
     * A script with its keys and arguments.
     *
     * @param byDigest whether to send the script's digest in place of its text
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Call(Script script, boolean byDigest, byte[][] keys, byte[][] arguments) {

        /** The one that decides which server runs it. */
        byte[] key() {
            return keys[0];
        }

        Call withText() {
            return new Call(script, false, keys, arguments);
        }

        /** What follows {@code EVAL} or {@code EVALSHA}. */
        byte[][] words() {
            byte[][] start = {RecordFormat.utf8(byDigest ? script.sha1 : script.text), RecordFormat.digits(keys.length)
            };
            return Stream.of(start, keys, arguments).flatMap(Stream::of).toArray(byte[][]::new);
        }
    }

    /** What the script has returned, and how many replicas have what it wrote. */
    record Reply(List<Object> values, long confirmed) {}

    /** The last page has the cursor {@code 0}. */
    record Page(String cursor, List<byte[]> keys) {

        /** From a script that returns the cursor first. */
        static Page of(List<?> reply) {
            List<byte[]> texts = reply.stream().map(byte[].class::cast).toList();
            return new Page(new String(texts.get(0), StandardCharsets.UTF_8), texts.subList(1, texts.size()));
        }

        /** Asks for each page only when it is needed. */
        static Stream<byte[]> all(Function<String, Page> from) {
            return each(from).flatMap(List::stream);
        }

        static Stream<List<byte[]>> each(Function<String, Page> from) {
            return Stream.iterate(
                            Optional.of(from.apply("0")),
                            Optional::isPresent,
                            page -> page.map(Page::cursor)
                                    .filter(cursor -> !cursor.equals("0"))
                                    .map(from))
                    .flatMap(Optional::stream)
                    .map(Page::keys);
        }
    }

    /** A server that holds keys. */
    interface Master {

        boolean holds(int slot);

        void ping();

        /** The text of {@code INFO}. */
        String info();

        Page scan(String cursor, String pattern);
    }

    /** With replicas to wait for, {@code WAIT} follows on the same connection, as Redis requires. */
    Reply eval(Call call, int replicas);

    /** Sends the script, and drops its reply. Returns false if this client cannot do that. */
    boolean sendWithoutWaiting(Call call);

    List<Master> masters();

    /** Whether Sentinel chooses the master. */
    boolean hasSentinel();

    boolean isCluster();

    void close();
}
