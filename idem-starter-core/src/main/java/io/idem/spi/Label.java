package io.idem.spi;

/**
 * What a person reads in a record. No decision rests on it, so each text is cut to 255 characters and loses its control
 * characters: it fits every column, and cannot forge a log line.
 */
public record Label(String namespace, String operation, String key, String caller, String traceId) {

    /** The operation of idem's own rows, such as locks, which listings leave out. */
    public static final String INTERNAL = "(idem)";

    private static final int MAX_LENGTH = 255;

    public Label {
        namespace = readable(namespace);
        operation = readable(operation);
        key = readable(key);
        caller = readable(caller);
        traceId = readable(traceId);
    }

    public static Label internal(String namespace, String key) {
        return new Label(namespace, INTERNAL, key, "", "");
    }

    /** Whether this is the label of an application's call in that namespace. */
    public boolean isCallIn(String namespace) {
        return this.namespace.equals(readable(namespace)) && !operation.equals(INTERNAL);
    }

    /** Whether both name the same key of the same operation, whoever the callers are. */
    public boolean hasKeyOf(Label other) {
        return namespace.equals(other.namespace) && operation.equals(other.operation) && key.equals(other.key);
    }

    /** The text as a label, a note or a log line may hold it. */
    public static String readable(String text) {
        boolean plain = text.length() <= MAX_LENGTH;
        for (int i = 0; plain && i < text.length(); i++) {
            plain = text.charAt(i) >= ' ' && text.charAt(i) <= '~';
        }
        if (plain) {
            return text;
        }
        int[] kept = text.codePoints()
                .limit(MAX_LENGTH)
                .map(c -> isPrintable(c) ? c : '?')
                .toArray();
        return new String(kept, 0, kept.length);
    }

    private static boolean isPrintable(int codePoint) {
        int type = Character.getType(codePoint);
        // H2 measures its columns in UTF-16 units, and an old MySQL connection takes three bytes a character.
        return Character.isBmpCodePoint(codePoint)
                && type != Character.CONTROL
                && type != Character.SURROGATE
                && type != Character.LINE_SEPARATOR
                && type != Character.PARAGRAPH_SEPARATOR;
    }
}
