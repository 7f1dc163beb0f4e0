package io.idem.tests.effects;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.internal.reflection.PrivateMember;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.SpringBootVersion;

/**
 * Fails when a new version of a library has lost a member that idem reaches by reflection. The test is in this module
 * because the module has all those libraries, and runs on both generations of Spring Boot.
 */
class PrivateMembersTest {

    /** Spring Kafka 3 has no share groups. */
    static Stream<PrivateMember> members() {
        boolean isBoot3 = SpringBootVersion.getVersion().startsWith("3.");
        return Stream.of(PrivateMember.values())
                .filter(member -> !(isBoot3 && member == PrivateMember.KAFKA_SHARE_RECOVERER));
    }

    @ParameterizedTest
    @MethodSource("members")
    void theLibraryStillHasTheMember(PrivateMember member) throws ClassNotFoundException {
        Class<?> type = Class.forName(member.className(), false, getClass().getClassLoader());

        assertThat(member.existsIn(type))
                .as("%s has the member %s", type.getName(), member)
                .isTrue();
    }
}
