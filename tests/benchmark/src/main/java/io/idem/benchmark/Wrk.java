package io.idem.benchmark;

import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;

/** A run of wrk, which ends by itself. */
record Wrk(Process process) {

    static final int CONNECTIONS = 32;

    /** As a rate, this lets each connection send its next request at once. */
    static final int FULL_LOAD = 0;

    /** Keys of a UUID's length: one start, and a number. */
    record Keys(String start, int count) {

        /** With a count of 0, no key comes twice. */
        static Keys fresh(int count) {
            return new Keys(UUID.randomUUID().toString().substring(0, 24), count);
        }

        String get(int number) {
            return String.format(Locale.ROOT, "%s%012d", start, number);
        }
    }

    /**
     * What wrk has counted.
     *
     * @param refused answers with a status from 400 up
     * @param broken socket errors and time-outs
     */
    record Result(long requests, double seconds, double medianMillis, double p99Millis, long refused, long broken) {

        double perSecond() {
            return requests / seconds;
        }
    }

    static Wrk start(URI uri, Keys keys, int connections, int seconds) throws IOException {
        return start(uri, keys, connections, seconds, FULL_LOAD);
    }

    static Wrk start(URI uri, Keys keys, int connections, int seconds, int rate) throws IOException {
        String script = new ClassPathResource("load.lua").getFile().getPath();
        return new Wrk(new ProcessBuilder(
                        "wrk",
                        "-t1",
                        "-c" + connections,
                        "-d" + seconds,
                        "--timeout=10",
                        "-s" + script,
                        uri.toString(),
                        "--",
                        keys.start(),
                        String.valueOf(keys.count()),
                        App.BODY,
                        String.valueOf(rate))
                .redirectErrorStream(true)
                .start());
    }

    Result await() throws IOException, InterruptedException {
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        if (process.waitFor() != 0 || !output.contains("RESULT ")) {
            throw new IllegalStateException("wrk has failed: " + output);
        }
        long[] counts = Stream.of(
                        output.substring(output.indexOf("RESULT ")).strip().split(" "))
                .skip(1)
                .mapToLong(Long::parseLong)
                .toArray();
        return new Result(counts[0], counts[1] / 1e6, counts[2] / 1e3, counts[3] / 1e3, counts[4], counts[5]);
    }
}
