package io.idem.tests.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;

/** An HTTP response. */
public record Reply(HttpResponse<byte[]> response) {

    public int status() {
        return response.statusCode();
    }

    public byte[] bytes() {
        return response.body();
    }

    public String text() {
        return new String(bytes(), StandardCharsets.UTF_8);
    }

    /** Empty if it is absent. */
    public String header(String name) {
        return String.join(", ", response.headers().allValues(name));
    }

    public String member(String name) {
        return String.valueOf(JsonPath.<Object>read(text(), "$." + name));
    }

    public boolean isReplay() {
        return header("Idempotent-Replayed").equals("true");
    }

    /** The status, with a refusal's code or "replay": "201", "201 replay", "409 in-flight". */
    public String summary() {
        boolean refusal = header("Content-Type").equals("application/problem+json") && text().contains("\"code\"");
        return status() + (refusal ? " " + member("code") : isReplay() ? " replay" : "");
    }

    public Reply is(String summary) {
        assertThat(summary()).as(text()).isEqualTo(summary);
        return this;
    }

    public Reply replays(Reply first) {
        is(first.status() + " replay");
        assertThat(bytes()).as(text()).isEqualTo(first.bytes());
        assertThat(header("Content-Type")).isEqualTo(first.header("Content-Type"));
        assertThat(header("Location")).isEqualTo(first.header("Location"));
        return this;
    }
}
