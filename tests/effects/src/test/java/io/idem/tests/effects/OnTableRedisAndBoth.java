package io.idem.tests.effects;

import io.idem.tests.support.Setup;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest(name = "{0}")
@EnumSource(
        value = Setup.class,
        names = {"POSTGRES", "REDIS", "BOTH"})
@interface OnTableRedisAndBoth {}
