package io.idem.tests.effects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.idem.internal.reflection.PrivateMember;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.SpringBootVersion;

/**
 * Fails when a new version of a library has lost a member that idem reaches by reflection. The test is in this module
 * because the module has all those libraries, and runs on both generations of Spring Boot.
 */
class PrivateMembersTest {

    @ParameterizedTest
    @EnumSource(PrivateMember.class)
    void theLibraryStillHasTheMember(PrivateMember member) throws ClassNotFoundException {
        assumeFalse(
                member == PrivateMember.KAFKA_SHARE_RECOVERER
                        && SpringBootVersion.getVersion().startsWith("3."),
                "Spring Kafka 3 has no share groups");

        Class<?> type = Class.forName(member.className(), false, getClass().getClassLoader());

        assertThat(member.existsIn(type))
                .as("%s has the member %s", type.getName(), member)
                .isTrue();
    }
}
