package io.idem.internal.webflux;

import io.idem.IdempotencyException.RequestTooLarge;
import io.idem.internal.http.Limits;
import io.idem.internal.http.Spool;
import org.reactivestreams.Publisher;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferFactory;
import org.springframework.core.io.buffer.DataBufferUtils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * Moves bodies into and out of spools. A spool's file is used only on a thread that may block. Pooled buffers are
 * copied and released at once, so that none can leak.
 */
record Bodies(Limits limits) {

    private static final int PIECE = 64 << 10;

    Spool newSpool() {
        return new Spool(limits.buffers());
    }

    /** Fails with {@link RequestTooLarge} at the first piece that would pass the limit. */
    Mono<Void> write(Publisher<? extends DataBuffer> pieces, Spool into, long limit) {
        return Flux.from(pieces)
                .map(Bodies::bytesOf)
                .concatMap(
                        bytes -> {
                            if (into.size() + bytes.length > limit) {
                                return Mono.error(new RequestTooLarge("bytes", limit));
                            }
                            Mono<Boolean> write = Mono.fromCallable(() -> {
                                into.write(bytes, 0, bytes.length);
                                return true;
                            });
                            return into.size() + bytes.length <= Spool.ALWAYS_IN_MEMORY
                                    ? write
                                    : write.subscribeOn(Schedulers.boundedElastic());
                        },
                        2)
                .doOnDiscard(DataBuffer.class, DataBufferUtils::release)
                .then();
    }

    private static byte[] bytesOf(DataBuffer buffer) {
        byte[] bytes = new byte[buffer.readableByteCount()];
        buffer.read(bytes);
        DataBufferUtils.release(buffer);
        return bytes;
    }

    /** Returns a small body as a {@code Mono}, because the server then sets {@code Content-Length}. */
    Publisher<DataBuffer> read(Spool body, DataBufferFactory buffers) {
        if (body.size() <= Spool.ALWAYS_IN_MEMORY) {
            return body.size() == 0 ? Mono.empty() : Mono.fromSupplier(() -> buffers.wrap(body.toByteArray()));
        }
        int pieces = Math.toIntExact((body.size() + PIECE - 1) / PIECE);
        return Flux.range(0, pieces)
                .concatMap(
                        number -> Mono.fromCallable(() -> body.slice((long) number * PIECE, PIECE))
                                .subscribeOn(Schedulers.boundedElastic()),
                        1)
                .map(buffers::wrap);
    }

    void clear(Spool body) {
        if (body.size() <= Spool.ALWAYS_IN_MEMORY) {
            body.clear();
        } else {
            Schedulers.boundedElastic().schedule(body::clear);
        }
    }
}
