package io.idem.internal.http;

import io.idem.IdempotencyException.RequestTooLarge;
import io.idem.internal.key.ClientKey;
import java.net.URLDecoder;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringTokenizer;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.util.StringUtils;

/**
 * Parses URL-encoded forms. Spring's own reader is not used, because it has no limit on the number of fields, and
 * refuses a whole form over one stray "%".
 */
public final class Forms {

    public static final String KEY_FIELD = "_idem_key";

    private static final int MAX_FIELDS = 10_000;

    private Forms() {}

    public static boolean isForm(@Nullable String contentType) {
        return StringUtils.startsWithIgnoreCase(contentType, MediaType.APPLICATION_FORM_URLENCODED_VALUE);
    }

    public static boolean isMultipart(@Nullable String contentType) {
        return StringUtils.startsWithIgnoreCase(contentType, "multipart/");
    }

    /** Returns whether the parameters hold more values than the query has, which means that a form has been parsed. */
    public static boolean hasFields(Map<String, String[]> parameters, @Nullable String query) {
        return parameters.values().stream().mapToInt(values -> values.length).sum()
                > new StringTokenizer(query == null ? "" : query, "&").countTokens();
    }

    public static Map<String, String[]> merge(Map<String, String[]> known, byte[] form, @Nullable String encoding) {
        Map<String, List<String>> all = new LinkedHashMap<>();
        known.forEach((name, values) -> all.put(name, new ArrayList<>(List.of(values))));
        Charset charset = encoding == null ? StandardCharsets.ISO_8859_1 : Charset.forName(encoding);
        parse(
                new String(form, charset),
                charset,
                (name, value) ->
                        all.computeIfAbsent(name, key -> new ArrayList<>()).add(value));
        Map<String, String[]> merged = new LinkedHashMap<>();
        all.forEach((name, values) -> merged.put(name, values.toArray(String[]::new)));
        return merged;
    }

    /** Returns the key from the request's header or from its form. */
    public static @Nullable String clientKey(
            List<String> headerValues,
            @Nullable String contentType,
            Supplier<Map<String, String[]>> parameters,
            @Nullable String query) {
        List<String> values = new ArrayList<>(headerValues);
        if (isForm(contentType) || isMultipart(contentType)) {
            values.addAll(keysIn(parameters.get(), query));
        }
        return ClientKey.of(values);
    }

    /**
     * Returns the key field's values from the body. A key in the URL does not count, because it would be shared with
     * the link.
     */
    private static List<String> keysIn(Map<String, String[]> parameters, @Nullable String query) {
        List<String> values = new ArrayList<>(List.of(parameters.getOrDefault(KEY_FIELD, new String[0])));
        if (query != null) {
            // The query's values are listed first.
            parse(query, StandardCharsets.UTF_8, (name, value) -> {
                if (name.equals(KEY_FIELD) && !values.isEmpty()) {
                    values.remove(0);
                }
            });
        }
        return values;
    }

    private static void parse(String text, Charset charset, BiConsumer<String, String> field) {
        StringTokenizer pairs = new StringTokenizer(text, "&");
        if (pairs.countTokens() > MAX_FIELDS) {
            throw new RequestTooLarge("fields", MAX_FIELDS);
        }
        while (pairs.hasMoreTokens()) {
            String[] pair = pairs.nextToken().split("=", 2);
            field.accept(decode(pair[0], charset), pair.length == 1 ? "" : decode(pair[1], charset));
        }
    }

    private static String decode(String text, Charset charset) {
        try {
            return URLDecoder.decode(text, charset);
        } catch (IllegalArgumentException strayPercent) {
            return text;
        }
    }
}
