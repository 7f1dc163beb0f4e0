package io.idem.internal.endpoint;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** The endpoint does not do what it was asked. The message says why, in words for the operator. */
final class Rejection extends RuntimeException {

    private static final long serialVersionUID = 1;

    final int status;
    final String code;

    /** The call as it is now, if the operator has seen an older state. */
    final transient @Nullable Map<String, Object> record;

    Rejection(int status, String code, String detail, @Nullable Map<String, Object> record) {
        super(detail, null, false, false);
        this.status = status;
        this.code = code;
        this.record = record;
    }

    static Rejection invalid(String detail) {
        return new Rejection(400, "invalid", detail, null);
    }

    static Rejection notFound(String detail) {
        return new Rejection(404, "not-found", detail, null);
    }

    /** Reads a constant's name as people write it, in either letter case and with hyphens. Null stays null. */
    static <E extends Enum<E>> @Nullable E constantIn(List<E> allowed, String parameter, @Nullable String text) {
        if (!StringUtils.hasText(text)) {
            return null;
        }
        return allowed.stream()
                .filter(constant ->
                        constant.name().equalsIgnoreCase(text.strip().replace('-', '_')))
                .findFirst()
                .orElseThrow(() -> invalid("The " + parameter + " must be one of "
                        + allowed.toString().toLowerCase(Locale.ROOT) + "."));
    }
}
