package io.idem.client;

import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.client.ClientHttpResponse;

/** A response that has been read to its end. One that breaks off halfway is as lost as one that never came. */
final class WholeResponse implements ClientHttpResponse {

    private final HttpStatusCode status;
    private final String statusText;
    private final HttpHeaders headers;
    private final byte[] body;

    private WholeResponse(ClientHttpResponse response) throws IOException {
        status = response.getStatusCode();
        statusText = response.getStatusText();
        headers = response.getHeaders();
        // HttpURLConnection has no stream for an error without a body, and does not notice one that ends early.
        body = status.isError() && headers.getContentLength() == 0
                ? new byte[0]
                : response.getBody().readAllBytes();
        if (body.length < headers.getContentLength() && headers.getFirst(HttpHeaders.CONTENT_ENCODING) == null) {
            throw new EOFException("The response has ended early");
        }
    }

    static WholeResponse read(ClientHttpResponse response) throws IOException {
        try (response) {
            return new WholeResponse(response);
        }
    }

    String text() {
        return new String(body, StandardCharsets.UTF_8);
    }

    @Override
    public HttpStatusCode getStatusCode() {
        return status;
    }

    @Override
    public String getStatusText() {
        return statusText;
    }

    @Override
    public HttpHeaders getHeaders() {
        return headers;
    }

    @Override
    public InputStream getBody() {
        return new ByteArrayInputStream(body);
    }

    @Override
    public void close() {}
}
