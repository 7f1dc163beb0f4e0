package io.idem.internal.webflux;

import io.idem.IdempotencyException.RequestTooLarge;
import io.idem.IdempotencyException.StoreUnavailable;
import io.idem.internal.http.Buffers;
import io.idem.internal.http.Forms;
import io.idem.internal.http.ReceivedRequest;
import io.idem.internal.http.Route;
import io.idem.internal.http.Spool;
import java.net.URLEncoder;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.core.io.buffer.DefaultDataBufferFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.MediaType;
import org.springframework.http.codec.multipart.FilePart;
import org.springframework.http.codec.multipart.FormFieldPart;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.util.MultiValueMap;
import org.springframework.util.StringUtils;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.ServerWebInputException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** A request whose body can be read by both the handler and the fingerprint. */
final class KeptRequest extends ServerHttpRequestDecorator implements ReceivedRequest {

    /** Where Spring Cloud Gateway leaves a request whose body one of its predicates has read. */
    private static final String READ_BY_GATEWAY = "cachedServerHttpRequestDecorator";

    private final ServerWebExchange original;
    private final Route route;
    private final String hostPrefix;
    private final Bodies bodies;
    private final Spool body;
    private volatile boolean kept;
    private volatile @Nullable MultiValueMap<String, org.springframework.http.codec.multipart.Part> parts;
    private final Supplier<Map<String, String[]>> parameters = SingletonSupplier.of(this::readParameters);

    /**
     * Wraps the exchange's request.
     *
     * @param hostPrefix the host, where that tells requests with the same path apart, and otherwise an empty string
     */
    KeptRequest(ServerWebExchange original, Route route, String hostPrefix, Bodies bodies) {
        super(original.getAttributeOrDefault(READ_BY_GATEWAY, original.getRequest()));
        this.original = original;
        this.route = route;
        this.hostPrefix = hostPrefix;
        this.bodies = bodies;
        this.body = bodies.newSpool();
    }

    /**
     * Reads and keeps the body.
     *
     * @param own the exchange that serves this request, and parses the kept body
     */
    Mono<Void> keep(ServerWebExchange own) {
        int limit = bodies.limits().requestBytes();
        if (declaredLength() > limit) {
            return Mono.error(new RequestTooLarge("bytes", limit));
        }
        kept = true;
        return bodies.write(super.getBody(), body, limit)
                // A filter has read the body already, as Spring Security does to find its token in a form.
                .onErrorComplete(
                        failure -> failure instanceof IllegalStateException && body.size() == 0 && mayHaveFields())
                .onErrorMap(Spool.Full.class, StoreUnavailable::new)
                .then(Mono.defer(() -> parse(own)));
    }

    private Mono<Void> parse(ServerWebExchange own) {
        if (body.size() > 0 && body.size() < declaredLength()) {
            return Mono.error(new ServerWebInputException("The request's body has broken off"));
        }
        if (Forms.isMultipart(contentType())) {
            kept = body.size() > 0;
            // A multipart body that the server's codecs refuse is compared by its bytes.
            return own.getMultipartData()
                    .doOnNext(parsed -> parts = parsed.isEmpty() ? null : parsed)
                    .onErrorComplete(failure -> kept)
                    .then();
        }
        return Forms.isForm(contentType()) && body.size() == 0
                ? original.getFormData()
                        .flatMap(fields -> bodies.write(Mono.fromSupplier(() -> encode(fields)), body, Long.MAX_VALUE))
                : Mono.empty();
    }

    private DataBuffer encode(MultiValueMap<String, String> fields) {
        StringJoiner form = new StringJoiner("&");
        fields.forEach((name, values) -> values.forEach(value -> form.add(
                URLEncoder.encode(name, charset()) + "=" + URLEncoder.encode(Objects.toString(value, ""), charset()))));
        return DefaultDataBufferFactory.sharedInstance.wrap(form.toString().getBytes(charset()));
    }

    boolean mayHaveFields() {
        return Forms.isForm(contentType()) || Forms.isMultipart(contentType());
    }

    boolean isKept() {
        return kept;
    }

    void drop() {
        bodies.clear(body);
    }

    @Override
    public Flux<DataBuffer> getBody() {
        // The server's pooled buffers are not used, because a buffer that a decoder drops would leak.
        return Flux.defer(() -> kept ? bodies.read(body, DefaultDataBufferFactory.sharedInstance) : super.getBody());
    }

    @Override
    public Route route() {
        return route;
    }

    @Override
    public String path() {
        return hostPrefix + getPath().pathWithinApplication().value();
    }

    @Override
    public @Nullable String query() {
        return getURI().getRawQuery();
    }

    @Override
    public @Nullable String contentType() {
        return getHeaders().getFirst(HttpHeaders.CONTENT_TYPE);
    }

    @Override
    public long declaredLength() {
        return getHeaders().getContentLength();
    }

    @Override
    public boolean isPostedForm() {
        return Forms.isForm(contentType()) && getMethod().equals(HttpMethod.POST);
    }

    @Override
    public Map<String, String[]> parameters() {
        return parameters.get();
    }

    private Map<String, String[]> readParameters() {
        Map<String, String[]> all =
                Forms.merge(Map.of(), Objects.toString(query(), "").getBytes(StandardCharsets.UTF_8), "UTF-8");
        if (isPostedForm()) {
            return Forms.merge(all, body.toByteArray(), charset().name());
        }
        for (var part : allParts()) {
            if (part instanceof FormFieldPart field) {
                all.put(field.name(), StringUtils.addStringToArray(all.get(field.name()), field.value()));
            }
        }
        return all;
    }

    @Override
    public boolean isMultipart() {
        return parts != null;
    }

    @Override
    public List<ReceivedRequest.Part> parts() {
        return allParts().stream()
                .map(part -> new ReceivedRequest.Part(
                        part.name(),
                        part instanceof FilePart file ? file.filename() : null,
                        () -> DataBufferUtils.subscriberInputStream(part.content(), 1)))
                .toList();
    }

    private List<org.springframework.http.codec.multipart.Part> allParts() {
        var parsed = parts;
        return parsed == null
                ? List.of()
                : parsed.values().stream().flatMap(List::stream).toList();
    }

    @Override
    public Spool body() {
        return body;
    }

    @Override
    public Buffers.Turn awaitTurn() {
        return bodies.limits().buffers().work.requireTurn(body.size());
    }

    private Charset charset() {
        MediaType type = getHeaders().getContentType();
        return type == null || type.getCharset() == null ? StandardCharsets.UTF_8 : type.getCharset();
    }
}
