package io.idem.tests.finishing;

import static io.idem.tests.finishing.ShopRig.CARD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.idem.IdempotencyCallerResolver;
import io.idem.tests.bank.Rig;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.OnOneBootLine;
import io.idem.tests.support.Setup;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.CannotAcquireLockException;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.jdbc.core.JdbcTemplate;

/** Arguments are in the store only while the finisher may need them. */
@OnOneBootLine
class StoredArgumentsTest {

    @ParameterizedTest
    @EnumSource(names = {"POSTGRES", "REDIS"})
    void argumentsAreKeptOnlyForAnOpenCallWithFinishAfter(Setup setup) {
        try (ShopRig rig = new ShopRig(Node.on(setup).withoutWeb(), Callers.class)) {
            noneIsStoredWithoutFinishAfter(rig);
            noneIsLeftWhenTheFinisherIsDone(rig);
            rig.withFinisherStopped(() -> {
                noneIsLeftAfter(rig, key -> Rig.unchecked(() -> rig.shop().place(key, CARD)));
                noneIsLeftAfter(rig, key -> rig.records().settle(rig.record("place", key)));
                noneIsLeftAfter(rig, key -> rig.records().free(rig.record("place", key)));
                noneIsLeftAfter(rig, key -> rig.records().forget("anna"));
            });
            noneIsLeftAfterAnUndo(rig);
        }
    }

    private static void noneIsStoredWithoutFinishAfter(ShopRig rig) {
        String key = Keys.fresh();
        rig.scriptFirstRunToThrow(key, ShopRig.deadlock());

        assertThatThrownBy(() -> rig.shop().placeWithoutFinisher(key, CARD))
                .isInstanceOf(CannotAcquireLockException.class);

        assertThat(rig.isListed(key)).isTrue();
        assertThat(contents(rig)).doesNotContain(CARD);
    }

    private static void noneIsLeftWhenTheFinisherIsDone(ShopRig rig) {
        String key = Keys.fresh();
        rig.leaveOpen(key);

        rig.awaitFinished("place", key);

        assertThat(contents(rig)).doesNotContain(CARD);
    }

    private static void noneIsLeftAfter(ShopRig rig, Consumer<String> end) {
        String key = Keys.fresh();
        rig.leaveOpen(key);
        assertThat(contents(rig)).contains(CARD);

        end.accept(key);

        assertThat(contents(rig)).doesNotContain(CARD);
    }

    private static void noneIsLeftAfterAnUndo(ShopRig rig) {
        String key = Keys.fresh();
        rig.script(key, run -> {
            rig.undoableStep(key, "charge");
            throw new SoldOut();
        });

        assertThatThrownBy(() -> rig.shop().place(key, CARD)).isInstanceOf(SoldOut.class);

        assertThat(contents(rig)).doesNotContain(CARD);
    }

    /** Every stored value, read past idem. */
    private static String contents(ShopRig rig) {
        String prefix = rig.node.context().getEnvironment().getProperty("idem.redis.key-prefix");
        if (prefix == null) {
            return text(rig.node.bean(JdbcTemplate.class).queryForList("SELECT result FROM idem_record", byte[].class));
        }
        try (RedisConnection redis = rig.node.bean(RedisConnectionFactory.class).getConnection()) {
            // MGET answers null for the indexes, which are not strings.
            return text(redis.stringCommands()
                    .mGet(redis.keyCommands()
                            .keys((prefix + "*").getBytes(UTF_8))
                            .toArray(byte[][]::new)));
        }
    }

    private static String text(List<byte[]> values) {
        return values.stream()
                .filter(Objects::nonNull)
                .map(value -> new String(value, UTF_8))
                .collect(Collectors.joining());
    }

    static class Callers {

        @Bean
        IdempotencyCallerResolver callers() {
            return () -> "anna";
        }
    }
}
