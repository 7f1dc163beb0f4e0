package io.idem.chaos;

import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;

/** The gateway's own client, which idem does not watch. Its exceptions have no causes, and so tell idem nothing. */
final class Sdk {

    /** How long the applications trust the gateway to remember a key. */
    static final Duration RERUN_WINDOW = Duration.ofSeconds(2);

    /** The request has not left. */
    static final class Unreachable extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    /** The gateway may have charged. */
    static final class Failed extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final String gateway;

    Sdk(String gateway) {
        this.gateway = gateway;
    }

    /** Charges each time that it is called. */
    String charge(String order) {
        return post("/charges/" + order + "/" + LedgerGateway.now());
    }

    /** Charges once, for as long as the gateway remembers the key. */
    String charge(String order, String key) {
        return post("/keyed-charges/" + order + "/" + key);
    }

    /** Charges once for each key. The gateway never forgets these keys. */
    String pay(String order, String key) {
        return post("/payments/" + order + "/" + key);
    }

    /** Refunds once for each key. */
    void refund(String key, String charge) {
        post("/refunds/" + charge.replace('#', '/') + "/" + key);
    }

    private String post(String path) {
        HttpRequest request = HttpRequest.newBuilder(URI.create(gateway + path))
                .timeout(Charges.PATIENCE)
                .POST(HttpRequest.BodyPublishers.ofString("pay"))
                .build();
        try {
            HttpResponse<String> response = client.send(request, HttpResponse.BodyHandlers.ofString());
            if (response.statusCode() != 200) {
                throw new Failed();
            }
            return response.body();
        } catch (ConnectException e) {
            throw new Unreachable();
        } catch (IOException | InterruptedException e) {
            throw new Failed();
        }
    }
}
