package io.idem.benchmark.micro;

import io.idem.benchmark.app.NewOrder;
import io.idem.internal.key.Digest;
import io.idem.internal.key.JsonFingerprint;
import io.idem.spi.Bytes;
import java.io.ByteArrayInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** A body by its JSON value, and an uploaded file as a stream. */
@State(Scope.Thread)
public class FingerprintBenchmark {

    @Param({"10", "100", "1024", "10240"})
    public int kilobytes;

    private byte[] body = {};

    @Setup
    public void makeBody() {
        int lineLength = NewOrder.json(2).length() - NewOrder.json(1).length();
        body = NewOrder.json(kilobytes * 1024 / lineLength).getBytes(StandardCharsets.UTF_8);
    }

    @Benchmark
    public Bytes json() {
        Digest digest = new Digest();
        if (!JsonFingerprint.addTo(digest, body, null)) {
            throw new IllegalStateException("The body is not JSON");
        }
        return digest.full();
    }

    @Benchmark
    public Bytes upload() throws IOException {
        // Behind a filter, as a file's stream is read: an array's own would hand itself over in one piece.
        return new Digest()
                .add(new FilterInputStream(new ByteArrayInputStream(body)) {})
                .full();
    }
}
