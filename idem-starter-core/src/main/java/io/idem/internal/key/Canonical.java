package io.idem.internal.key;

import io.idem.IdempotencyException;
import java.io.Writer;
import java.util.Arrays;
import java.util.Comparator;

/**
 * Writes a tree of values so that equal trees give equal bytes, and no others do. The members of a group are sorted by
 * their keys. These bytes are part of the stored format.
 */
final class Canonical extends Writer {

    static final char TEXT = 's';
    static final char NUMBER = 'n';
    static final char WORD = 'w';

    static final int MAX_DEPTH = 500;
    static final int MAX_OPEN_MEMBERS = 500_000;

    private static final byte WIDE_CHAR = (byte) 0x80;
    private static final byte END_OF_SCALAR = (byte) 0x81;

    /** A longer group is replaced by its digest, so that deep nesting does not copy it once for each level. */
    private static final int MAX_INLINE_GROUP = 256;

    /** Where a member lies in the buffer. */
    private static final class Member {
        int from;
        int keyEnd;
        int to;
    }

    private final Comparator<Member> byKey = this::compareKeys;

    /** The members of the open groups, then spare ones: a list of many objects needs no more than its longest. */
    private Member[] members = {};

    private int openMembers;
    private int[] firstMembers = new int[8];
    private int openGroups;
    private int depth;
    private byte[] buffer;
    private final byte[] unsorted = new byte[MAX_INLINE_GROUP];
    private int size;

    Canonical(int expectedSize) {
        buffer = new byte[expectedSize + 16];
    }

    void scalar(char kind, String text) {
        beginScalar(kind);
        write(text);
        endScalar();
    }

    void beginScalar(char kind) {
        put((byte) kind);
    }

    void endScalar() {
        put(END_OF_SCALAR);
    }

    void beginList() {
        descend();
        put((byte) '[');
    }

    void endList() {
        depth--;
        put((byte) ']');
    }

    void beginGroup() {
        descend();
        if (openGroups == firstMembers.length) {
            firstMembers = Arrays.copyOf(firstMembers, 2 * openGroups);
        }
        firstMembers[openGroups++] = openMembers;
        put((byte) '{');
    }

    /** Starts a member whose key is what is written until {@link #endKey}. */
    void beginMember() {
        if (openMembers == MAX_OPEN_MEMBERS) {
            throw new IdempotencyException.RequestTooLarge("members", MAX_OPEN_MEMBERS);
        }
        if (openMembers == members.length) {
            members = Arrays.copyOf(members, Math.max(8, 2 * openMembers));
            for (int i = openMembers; i < members.length; i++) {
                members[i] = new Member();
            }
        }
        members[openMembers++].from = size;
    }

    void endKey() {
        members[openMembers - 1].keyEnd = size;
    }

    void member(String name) {
        beginMember();
        scalar(TEXT, name);
        endKey();
    }

    void endGroup() {
        depth--;
        int first = firstMembers[--openGroups];
        if (first < openMembers) {
            sort(first);
            openMembers = first;
        }
        put((byte) '}');
    }

    void addTo(Digest digest) {
        digest.add(buffer, size);
    }

    /** The sort is stable: which of two members with one name comes last changes what a parser reads. */
    private void sort(int first) {
        int start = members[first].from;
        int length = size - start;
        for (int i = first; i < openMembers; i++) {
            members[i].to = i + 1 < openMembers ? members[i + 1].from : size;
        }
        Arrays.sort(members, first, openMembers, byKey);

        if (length <= MAX_INLINE_GROUP) {
            System.arraycopy(buffer, start, unsorted, 0, length);
            size = start;
            for (int i = first; i < openMembers; i++) {
                put(unsorted, members[i].from - start, members[i].to - members[i].from);
            }
            return;
        }
        Digest digest = new Digest().add(length);
        for (int i = first; i < openMembers; i++) {
            digest.append(buffer, members[i].from, members[i].to);
        }
        byte[] sum = digest.full().array();
        size = start;
        put((byte) '#');
        put(sum, 0, sum.length);
    }

    private int compareKeys(Member a, Member b) {
        return Arrays.compareUnsigned(buffer, a.from, a.keyEnd, buffer, b.from, b.keyEnd);
    }

    private void descend() {
        if (++depth > MAX_DEPTH) {
            throw new IdempotencyException.RequestTooLarge("depth", MAX_DEPTH);
        }
    }

    // Most text is ASCII, which these two copy without a check for room at each character.

    @Override
    public void write(String text) {
        byte[] out = withRoomFor(text.length());
        int at = size;
        int i = 0;
        for (; i < text.length() && text.charAt(i) < 0x80; i++) {
            out[at + i] = (byte) text.charAt(i);
        }
        size += i;
        for (; i < text.length(); i++) {
            putChar(text.charAt(i));
        }
    }

    @Override
    public void write(char[] text, int offset, int length) {
        byte[] out = withRoomFor(length);
        int at = size;
        int i = 0;
        for (; i < length && text[offset + i] < 0x80; i++) {
            out[at + i] = (byte) text[offset + i];
        }
        size += i;
        for (; i < length; i++) {
            putChar(text[offset + i]);
        }
    }

    private void putChar(char c) {
        if (c >= 0x80) {
            put(WIDE_CHAR);
            put((byte) (c >> 8));
        }
        put((byte) c);
    }

    private void put(byte b) {
        withRoomFor(1)[size++] = b;
    }

    private void put(byte[] bytes, int offset, int length) {
        System.arraycopy(bytes, offset, withRoomFor(length), size, length);
        size += length;
    }

    private byte[] withRoomFor(int length) {
        if (length > buffer.length - size) {
            buffer = Arrays.copyOf(buffer, Math.max(size + length, size + size / 2));
        }
        return buffer;
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
