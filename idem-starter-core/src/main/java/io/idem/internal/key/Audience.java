package io.idem.internal.key;

import io.idem.spi.Bytes;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Who may see a record's result: a list of conditions, each a letter and a digest, all of which a repeat must meet.
 * With none, anybody who reaches the record may. These bytes are part of the stored format.
 */
public final class Audience {

    static final Bytes ANYBODY = Bytes.EMPTY;

    /** A step's result is for its call alone, which has checked the caller. */
    public static final Bytes ITS_CALL = Bytes.of(new byte[] {'c'});

    private static final char NAME = 'n';
    private static final char ISSUER = 'i';
    private static final char AUTHORIZATION = 'a';
    private static final char SESSION = 's';
    private static final char UNIDENTIFIED = 'u';
    private static final int CONDITION_LENGTH = 1 + Digest.SHORT;

    /** How a repeat's caller compares with the first. */
    public enum Match {
        SAME,
        OTHER_CREDENTIALS,
        OTHER_CALLER
    }

    private Audience() {}

    /** For a record in the caller's own key space, which goes by the name alone. */
    static Bytes ofOwn(Caller caller, Bytes id) {
        return caller.issuer() == null ? ANYBODY : of(caller, id);
    }

    /** The digests include the record id, so that they do not show which records have one caller. */
    static Bytes of(Caller caller, Bytes id) {
        ByteArrayOutputStream conditions = new ByteArrayOutputStream();
        if (caller.name() != null) {
            add(conditions, NAME, caller.name(), id);
            add(conditions, ISSUER, caller.issuer(), id);
        } else {
            conditions.write(UNIDENTIFIED);
            add(conditions, AUTHORIZATION, caller.authorization(), id);
            add(conditions, SESSION, caller.session(), id);
        }
        return Bytes.of(conditions.toByteArray());
    }

    public static Match compare(Bytes first, Bytes repeat) {
        if (first.length() == 0 || repeat.length() == 0 || first.equals(repeat)) {
            return Match.SAME;
        }
        if (first.array()[0] == NAME && repeat.array()[0] == NAME) {
            // Where only one of them has an issuer, the user has signed in by other means, or the record is older.
            boolean oneIssuer = first.length() != repeat.length();
            return oneIssuer && first.slice(0, CONDITION_LENGTH).equals(repeat.slice(0, CONDITION_LENGTH))
                    ? Match.SAME
                    : Match.OTHER_CALLER;
        }
        if (first.array()[0] != UNIDENTIFIED || repeat.array()[0] != UNIDENTIFIED) {
            return Match.OTHER_CALLER;
        }
        return conditionsOf(repeat).containsAll(conditionsOf(first)) ? Match.SAME : Match.OTHER_CREDENTIALS;
    }

    private static List<Bytes> conditionsOf(Bytes unidentified) {
        return IntStream.iterate(1, at -> at < unidentified.length(), at -> at + CONDITION_LENGTH)
                .mapToObj(at -> unidentified.slice(at, at + CONDITION_LENGTH))
                .toList();
    }

    private static void add(ByteArrayOutputStream conditions, char kind, @Nullable String value, Bytes id) {
        if (value != null) {
            conditions.write(kind);
            conditions.writeBytes(
                    new Digest().add(id.array()).add(value).shortened().array());
        }
    }
}
