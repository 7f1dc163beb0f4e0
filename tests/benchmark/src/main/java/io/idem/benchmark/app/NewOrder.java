package io.idem.benchmark.app;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The request. */
public record NewOrder(String customer, String currency, String address, List<Line> lines) {

    /** So many lines make about 1 KB. */
    public static final int USUAL_LINES = 10;

    public record Line(String sku, String description, int quantity, long priceCents) {}

    public static String json(int lines) {
        return IntStream.range(0, lines)
                .mapToObj(line -> """
                        {"sku":"SKU-%06d","description":"Steel bottle, 750 ml","quantity":2,"priceCents":1999}\
                        """.formatted(line))
                .collect(Collectors.joining(",", """
                        {"customer":"customer-1042","currency":"EUR","address":"12 Harbour Street, 3011 Rotterdam, NL","lines":[\
                        """, "]}"));
    }

    long totalCents() {
        return lines.stream()
                .mapToLong(line -> line.quantity() * line.priceCents())
                .sum();
    }
}
