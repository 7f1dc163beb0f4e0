package io.idem.internal.delivery;

import static io.idem.internal.reflection.PrivateMember.FEIGN_HOSTNAME_VERIFIER;
import static io.idem.internal.reflection.PrivateMember.FEIGN_SOCKET_FACTORY;

import feign.Client;
import feign.Request;
import feign.Response;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.HttpURLConnection;
import java.net.URL;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.SSLSocketFactory;
import org.springframework.util.ClassUtils;

/**
 * Stands in for Feign's default client, for one effect. {@code HttpURLConnection} sends a request again after a closed
 * connection unless it streams the body, and Feign streams no empty body.
 */
final class StreamingFeignClient extends Client.Default {

    private final Client original;
    private boolean hasEmptyBody;

    StreamingFeignClient(Client original) {
        super(
                (SSLSocketFactory) FEIGN_SOCKET_FACTORY.read(original),
                (HostnameVerifier) FEIGN_HOSTNAME_VERIFIER.read(original),
                true);
        this.original = original;
    }

    /** A subclass that has its own way to execute a request cannot be replaced. Feign's default client has two names, since later versions have renamed it. */
    static boolean canReplace(Client client) {
        String executor = ClassUtils.getMethod(client.getClass(), "execute", Request.class, Request.Options.class)
                .getDeclaringClass()
                .getName();
        return executor.equals("feign.Client$Default") || executor.equals("feign.DefaultClient");
    }

    @Override
    public Response execute(Request request, Request.Options options) throws IOException {
        hasEmptyBody = request.body() != null && request.body().length == 0;
        return super.execute(request, options);
    }

    /** The original client still opens the connection, since that client may be set to use a proxy. */
    @Override
    public HttpURLConnection getConnection(URL url) throws IOException {
        HttpURLConnection connection = openWithOriginal(url);
        if (hasEmptyBody) {
            connection.setDoOutput(true);
            connection.setFixedLengthStreamingMode(0);
        }
        return connection;
    }

    private HttpURLConnection openWithOriginal(URL url) throws IOException {
        Method open = ClassUtils.getMethod(original.getClass(), "getConnection", URL.class);
        try {
            return (HttpURLConnection) ClassUtils.getPubliclyAccessibleMethodIfPossible(open, original.getClass())
                    .invoke(original, url);
        } catch (ReflectiveOperationException e) {
            throw e.getCause() instanceof IOException failure ? failure : new IOException(e);
        }
    }
}
