package io.idem.sample.web;

import java.util.Objects;
import org.springframework.http.HttpStatus;
import org.springframework.web.ErrorResponseException;

/** The shop says no. Throwing it rolls the transaction back and frees the key, so a corrected request can run. */
public final class Refusal extends ErrorResponseException {

    private static final long serialVersionUID = 1;

    public final String code;

    public Refusal(HttpStatus status, String code, String detail) {
        super(status);
        this.code = code;
        setDetail(detail);
        getBody().setProperty("code", code);
    }

    public String reason() {
        return Objects.requireNonNull(getBody().getDetail());
    }

    public static Refusal notFound(String what) {
        return new Refusal(HttpStatus.NOT_FOUND, "not-found", "There is no " + what + ".");
    }

    public static Refusal conflict(String code, String detail) {
        return new Refusal(HttpStatus.CONFLICT, code, detail);
    }
}
