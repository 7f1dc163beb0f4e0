package io.idem.redis;

import java.util.List;
import java.util.stream.Stream;

/** The way to a Redis through one of its clients. Every method waits no longer than idem's time-out. */
interface Link {

    /**
     * A script with its key and arguments.
     *
     * @param byDigest whether to send the script's digest in place of its text
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Call(Script script, boolean byDigest, byte[] key, byte[][] arguments) {

        Call withText() {
            return new Call(script, false, key, arguments);
        }

        /** What follows {@code EVAL} or {@code EVALSHA}. */
        byte[][] words() {
            return Stream.concat(
                            Stream.of(byDigest ? script.sha1 : script.text, "1").map(RecordFormat::utf8),
                            Stream.concat(Stream.of(key), Stream.of(arguments)))
                    .toArray(byte[][]::new);
        }
    }

    /** What the script has returned, and how many replicas have what it wrote. */
    record Reply(List<Object> values, long confirmed) {}

    /** The last page has the cursor {@code 0}. */
    record Page(String cursor, List<byte[]> keys) {}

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

    List<Master> masters();

    /** Whether Sentinel chooses the master. */
    boolean hasSentinel();

    void close();
}
