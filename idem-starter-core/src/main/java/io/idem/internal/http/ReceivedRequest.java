package io.idem.internal.http;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.InputStreamSource;

/** A guarded request, as far as it goes into a fingerprint. */
public interface ReceivedRequest {

    /** A file, or without a file name a field. */
    record Part(String name, @Nullable String fileName, InputStreamSource content) {}

    Route route();

    /** As it was sent, without the context path. */
    String path();

    @Nullable
    String query();

    @Nullable
    String contentType();

    /** Negative if the client has declared none. */
    long declaredLength();

    boolean isPostedForm();

    /** The query's values, and after them the fields of a posted form or of a multipart body. */
    Map<String, String[]> parameters();

    boolean isMultipart();

    List<Part> parts() throws IOException;

    Spool body() throws IOException;

    /** Waits for room to work on the whole body. */
    Buffers.Turn awaitTurn() throws IOException;
}
