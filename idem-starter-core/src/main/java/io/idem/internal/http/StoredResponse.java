package io.idem.internal.http;

import io.idem.internal.codec.StoredValues;
import io.idem.spi.Bytes;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.util.CollectionUtils;
import org.springframework.util.MultiValueMap;
import org.springframework.util.StringUtils;

/**
 * A response as a record's result. Its bytes are part of the stored format.
 *
 * @param value the handler's return value, kept only for method security to check on a replay
 */
public record StoredResponse(
        Head head,
        Closing closing,
        String closingText,
        @Nullable Bytes value,
        Bytes body) {

    static final int RENDERED = 'H';

    /** Marks a result whose body is still the handler's value, for Spring to render on a replay. */
    static final int UNRENDERED = 'R';

    // After the kind and the status come parts, each after its tag. The usual headers have tags to save Redis's memory.
    private static final int JSON = 'j';
    private static final int LOCATION = 'l';
    private static final int HEADER = 'h';
    private static final int ERROR = 'e';
    private static final int REDIRECT = 'r';
    private static final int VALUE = 'v';
    private static final int BODY = 'b';

    /** Cookies, and the headers that belong to one connection or one moment. */
    private static final Set<String> NEVER_STORED = Set.of(
            "set-cookie",
            "set-cookie2",
            "connection",
            "keep-alive",
            "proxy-authenticate",
            "proxy-authorization",
            "te",
            "trailer",
            "transfer-encoding",
            "upgrade",
            "content-length",
            "date");

    /**
     * A container puts the session id in a redirect for a client that has sent no cookie yet. The id is as secret as a
     * cookie.
     */
    private static final Pattern SESSION_IN_URL = Pattern.compile("(?i);jsessionid=[^?#;/]*");

    /** Removes from {@code head} the headers that must not be stored, and those that were there before the handler. */
    public static StoredResponse of(
            Head head, Head before, Closing closing, String closingText, @Nullable Bytes value, byte[] body) {
        Map<String, List<String>> headers = head.headers();
        for (String hopByHop : headers.getOrDefault(HttpHeaders.CONNECTION, List.of())) {
            List.of(StringUtils.tokenizeToStringArray(hopByHop, ",")).forEach(headers::remove);
        }
        headers.entrySet()
                .removeIf(header -> NEVER_STORED.contains(header.getKey().toLowerCase(Locale.ROOT))
                        || header.getValue().equals(before.headers().get(header.getKey())));
        headers.computeIfPresent(HttpHeaders.LOCATION, (name, urls) -> List.of(withoutSession(urls.get(0))));
        return new StoredResponse(head, closing, withoutSession(closingText), value, Bytes.of(body));
    }

    private static String withoutSession(String url) {
        return url.indexOf(';') < 0 ? url : SESSION_IN_URL.matcher(url).replaceAll("");
    }

    /** Returns null if a header is past 64 KB, which no container would send. */
    @Nullable
    public Bytes toBytes() {
        return toBytes(RENDERED);
    }

    @Nullable
    Bytes toBytes(int kind) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(body.length() + 128);
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            out.writeByte(kind);
            out.writeShort(head.status());
            if (closing != Closing.NONE) {
                out.writeByte(closing == Closing.ERROR ? ERROR : REDIRECT);
                out.writeUTF(closingText);
            }
            for (Map.Entry<String, List<String>> header : head.headers().entrySet()) {
                for (String text : header.getValue()) {
                    writeHeader(out, header.getKey(), text);
                }
            }
            if (value != null) {
                out.writeByte(VALUE);
                out.writeInt(value.length());
                out.write(value.array());
            }
            out.writeByte(BODY);
            out.write(body.array());
        } catch (IOException tooLong) {
            return null;
        }
        return Bytes.of(bytes.toByteArray());
    }

    private static void writeHeader(DataOutputStream out, String name, String text) throws IOException {
        if (name.equals(HttpHeaders.CONTENT_TYPE) && text.equals(MediaType.APPLICATION_JSON_VALUE)) {
            out.writeByte(JSON);
        } else if (name.equals(HttpHeaders.LOCATION)) {
            out.writeByte(LOCATION);
            out.writeUTF(text);
        } else {
            out.writeByte(HEADER);
            out.writeUTF(name);
            out.writeUTF(text);
        }
    }

    /** The status and the body of a stored response, for a person to read. The headers are left out. */
    public static String textOf(Bytes result) {
        StoredResponse response = from(result, result.array()[0] == UNRENDERED ? UNRENDERED : RENDERED);
        if (response == null) {
            return "(stored in a form that cannot be shown)";
        }
        String body = response.body.length() == 0 && response.value != null
                ? StoredValues.textOf(response.value)
                : new String(response.body.array(), StandardCharsets.UTF_8);
        return "HTTP " + response.head.status() + "\n" + response.closingText + body;
    }

    /** Returns null if the result is something else, such as a value that an operator has settled a record with. */
    public static @Nullable StoredResponse from(Bytes result, int kind) {
        try (DataInputStream in = new DataInputStream(new ByteArrayInputStream(result.array()))) {
            if (in.readByte() != kind) {
                return null;
            }
            int status = in.readUnsignedShort();
            Closing closing = Closing.NONE;
            String closingText = "";
            Bytes value = null;
            Map<String, List<String>> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
            MultiValueMap<String, String> adder = CollectionUtils.toMultiValueMap(headers);
            for (int tag = in.readByte(); tag != BODY; tag = in.readByte()) {
                switch (tag) {
                    case JSON -> adder.add(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_JSON_VALUE);
                    case LOCATION -> adder.add(HttpHeaders.LOCATION, in.readUTF());
                    case HEADER -> adder.add(in.readUTF(), in.readUTF());
                    case ERROR, REDIRECT -> {
                        closing = tag == ERROR ? Closing.ERROR : Closing.REDIRECT;
                        closingText = in.readUTF();
                    }
                    case VALUE -> value = Bytes.of(in.readNBytes(in.readInt()));
                    default -> {
                        return null;
                    }
                }
            }
            return new StoredResponse(
                    new Head(status, headers), closing, closingText, value, Bytes.of(in.readNBytes(in.available())));
        } catch (IOException cutShort) {
            return null;
        }
    }
}
