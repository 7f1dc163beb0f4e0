package io.idem.internal.http;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.InputStreamSource;

/** The parts of a guarded request that go into its fingerprint. */
public interface ReceivedRequest {

    /** One part of a multipart body. A part with a file name is a file, and any other part is a field. */
    record Part(String name, @Nullable String fileName, InputStreamSource content) {}

    Route route();

    /** Returns the path as it was sent, without the context path. */
    String path();

    @Nullable
    String query();

    @Nullable
    String contentType();

    /** Returns a negative number if the client has declared no length. */
    long declaredLength();

    boolean isPostedForm();

    /** Returns the query's values, followed by the fields of a posted form or of a multipart body. */
    Map<String, String[]> parameters();

    boolean isMultipart();

    List<Part> parts() throws IOException;

    Spool body() throws IOException;

    /** Waits for room to work on the whole body. */
    Buffers.Turn awaitTurn() throws IOException;
}
