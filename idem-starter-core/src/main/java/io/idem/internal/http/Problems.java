package io.idem.internal.http;

import io.idem.IdempotencyException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.boot.json.JsonWriter;
import org.springframework.http.MediaType;
import org.springframework.util.StringUtils;

/** Builds the bodies that idem itself sends to an HTTP client: refusals and tokens. */
public final class Problems {

    /** The request attribute in which an error page finds the problem's members. */
    public static final String ATTRIBUTE = "idemRefusal";

    private Problems() {}

    /**
     * Returns whether the client is a browser, which names HTML first. {@code HttpURLConnection} also names HTML first
     * by default, and is recognized by the image types that follow.
     */
    public static boolean wantsPage(@Nullable String accept) {
        return accept != null
                && StringUtils.startsWithIgnoreCase(accept, MediaType.TEXT_HTML_VALUE)
                && !accept.startsWith("text/html, image/gif, image/jpeg");
    }

    public static Map<String, Object> membersOf(IdempotencyException refusal, String detail) {
        LoggerFactory.getLogger(Problems.class).debug("The client gets {} {}", refusal.status(), refusal.getMessage());
        Map<String, Object> problem = new LinkedHashMap<>();
        problem.put("type", "urn:idem:problem:" + refusal.code());
        problem.put("title", StringUtils.capitalize(refusal.code().replace('-', ' ')));
        problem.put("status", refusal.status());
        problem.put("code", refusal.code());
        problem.put("detail", detail);
        return problem;
    }

    /** Writes JSON without the application's converters, so that no response envelope changes its shape. */
    public static byte[] json(Map<String, Object> members) {
        return JsonWriter.standard().writeToString(members).getBytes(StandardCharsets.UTF_8);
    }

    public static byte[] tokenJson(String token, Duration ttl) {
        Map<String, Object> body = new LinkedHashMap<>();
        body.put("token", token);
        body.put("expiresIn", ttl.toSeconds());
        return json(body);
    }
}
