package io.idem.internal.http;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A response's status and headers at one moment. Header names are compared without regard to case. */
public record Head(int status, Map<String, List<String>> headers) {

    public static Head empty(int status) {
        return new Head(status, new TreeMap<>(String.CASE_INSENSITIVE_ORDER));
    }
}
