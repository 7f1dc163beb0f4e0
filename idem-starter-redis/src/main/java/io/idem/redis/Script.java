package io.idem.redis;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.RedisScript;

/** The Lua scripts. Each needs only one key, so that it runs on Redis Cluster, gets all else as arguments, and returns a list. */
enum Script {
    CLAIM("now", "due", "record", "claim"),
    TAKE_OVER("now", "due", "record", "take-over"),
    RENEW("now", "due", "record", "renew"),
    COMPLETE("now", "due", "record", "complete"),
    RELEASE("now", "due", "record", "release"),
    PUT_TOKEN("now", "due", "record", "put-token"),
    FIND("now", "due", "record", "find"),
    FIND_OLDEST("now", "find-oldest"),
    ERASE("now", "due", "record", "erase"),
    EVICT("evict"),
    CHANGE_SET("change-set"),
    READ_SET("read-set"),
    SET_DUE("now", "due", "set-due"),
    READ_DUE("now", "read-due"),
    CORRECT_DUE("now", "due", "correct-due"),
    ASK("ask");

    final String text;
    final String sha1;

    Script(String... files) {
        this.text = Stream.of(files).map(Script::read).collect(Collectors.joining());
        this.sha1 = RedisScript.of(text).getSha1();
    }

    boolean writes() {
        return this != FIND && this != FIND_OLDEST && this != READ_SET && this != READ_DUE && this != ASK;
    }

    /** A script that has written returns one number. Any other returns nothing, or the record that it has found. */
    boolean hasWritten(List<Object> reply) {
        return reply.size() == 1;
    }

    private static String read(String file) {
        try {
            return new ClassPathResource(file + ".lua", Script.class).getContentAsString(StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
