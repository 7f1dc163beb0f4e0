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
    CLAIM("record", "claim"),
    TAKE_OVER("record", "take-over"),
    RENEW("record", "renew"),
    COMPLETE("record", "complete"),
    RELEASE("record", "release"),
    PUT_TOKEN("record", "put-token"),
    FIND("record", "find"),
    ERASE("record", "erase"),
    EVICT("evict"),
    CHANGE_SET("change-set"),
    READ_SET("read-set"),
    ASK("ask");

    final String text;
    final String sha1;

    Script(String... files) {
        this.text = Stream.of(files).map(Script::read).collect(Collectors.joining());
        this.sha1 = RedisScript.of(text).getSha1();
    }

    boolean writes() {
        return this != FIND && this != READ_SET && this != ASK;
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
