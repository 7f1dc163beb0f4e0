package io.idem.internal.endpoint;

import io.idem.IdempotencyRecord.State;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.operator.Calls;
import io.idem.internal.operator.OpenCallPages;
import io.idem.spi.Bytes;
import io.idem.spi.Label;
import io.idem.spi.OpenSearch;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.util.StringUtils;

/** Answers the endpoint's searches. */
record Searches(Calls calls, CallViews views) {

    private static final String DEFAULT_LIMIT = "100";
    private static final int MAX_LIMIT = 1000;

    private enum Awaited {
        FINISHER,
        OPERATOR
    }

    /** The parameters of a search among the open calls, as they were sent. */
    record Open(
            @Nullable String operation,
            @Nullable String text,
            @Nullable String providerKey,
            @Nullable String state,
            @Nullable String waitsFor,
            @Nullable String withSteps,
            @Nullable String after,
            @Nullable String limit) {}

    /** With a key, that key's records in any state. Without a key, a page of the open calls. */
    Map<String, Object> search(@Nullable String key, @Nullable String caller, Open open) {
        if (key != null && open.operation() != null) {
            return Map.of("records", byKey(open.operation(), key, caller));
        }
        if (key != null || caller != null) {
            throw Rejection.invalid(
                    "A key needs its operation, and a caller needs a key. To search the open calls for a key or a caller, use the parameter search.");
        }
        return page(open);
    }

    private List<Map<String, Object>> byKey(String operation, String key, @Nullable String caller) {
        List<KnownCall> found = caller == null
                ? calls.allByKey(operation, key)
                : calls
                        .byKey(operation, key, caller)
                        // A business key's record has its caller beside its id, not in it.
                        .or(() -> calls.byKey(operation, key, "")
                                .filter(call -> call.label().caller().equals(caller)))
                        .stream()
                        .toList();
        List<Map<String, Object>> shown = found.stream().map(views::summary).toList();
        // Redis drops these two from a done record.
        shown.forEach(
                record -> record.putAll(Map.of("operation", Label.readable(operation), "key", Label.readable(key))));
        return shown;
    }

    private Map<String, Object> page(Open open) {
        String asked = Objects.toString(open.limit(), DEFAULT_LIMIT).strip();
        int limit = asked.matches("\\d{1,4}") ? Integer.parseInt(asked) : 0;
        if (limit < 1 || limit > MAX_LIMIT) {
            throw Rejection.invalid("The limit must be between 1 and " + MAX_LIMIT + ".");
        }
        String text = Objects.toString(open.text(), "").strip();
        // A client's key may look like an id, so the search goes on if no record has that id.
        Optional<KnownCall> byId = Calls.isId(text) ? calls.byId(text) : Optional.empty();
        if (byId.isPresent()) {
            return Map.of("records", List.of(views.summary(byId.get())));
        }
        OpenCallPages.Page page = new OpenCallPages(calls)
                .list(
                        new OpenSearch(
                                calls.identities().namespace(),
                                Objects.toString(open.operation(), ""),
                                text,
                                placeOf(open.after())),
                        filterOf(open),
                        limit);
        List<Map<String, Object>> records =
                page.calls().stream().map(views::summary).toList();
        OpenSearch.Place next = page.next();
        return next == null
                ? Map.of("records", records)
                : Map.of(
                        "records",
                        records,
                        "next",
                        next.createdAt() + "_" + next.id().hex());
    }

    private static OpenCallPages.Filter filterOf(Open open) {
        Awaited awaited = Rejection.constantIn(List.of(Awaited.values()), "parameter waitsFor", open.waitsFor());
        return new OpenCallPages.Filter(
                Rejection.constantIn(List.of(State.IN_DOUBT, State.UNFINISHED, State.HELD), "state", open.state()),
                awaited == null ? null : awaited == Awaited.FINISHER,
                StringUtils.hasText(open.providerKey())
                        ? open.providerKey().strip().toLowerCase(Locale.ROOT)
                        : null,
                !"false".equalsIgnoreCase(open.withSteps()));
    }

    private static OpenSearch.@Nullable Place placeOf(@Nullable String after) {
        if (!StringUtils.hasText(after)) {
            return null;
        }
        String[] parts = after.split("_", -1);
        try {
            if (parts.length == 2 && Calls.isId(parts[1]) && parts[0].matches("\\d{4}-.*")) {
                return new OpenSearch.Place(
                        Instant.parse(parts[0]), Bytes.of(HexFormat.of().parseHex(parts[1])));
            }
        } catch (DateTimeParseException e) {
            // It gets the same answer as any other malformed value.
        }
        throw Rejection.invalid("The parameter after must be the 'next' of an earlier page.");
    }
}
