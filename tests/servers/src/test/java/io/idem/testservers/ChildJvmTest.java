package io.idem.testservers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ChildJvmTest {

    static final class Sleeper {
        private Sleeper() {}

        public static void main(String[] arguments) throws InterruptedException {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook ran")));
            System.out.println("started " + System.getProperty("colour") + " " + List.of(arguments));
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    @Test
    void aTerminatedJvmRunsItsHooks() {
        try (ChildJvm jvm = ChildJvm.start(Sleeper.class, List.of("-Dcolour=red"), List.of("a b", "c"))) {
            assertThat(jvm.awaitLine("started")).isEqualTo("started red [a b, c]");
            assertThat(jvm.terminate()).isEqualTo(143);
            assertThat(jvm.output()).contains("hook ran");
        }
    }

    @Test
    void aKilledJvmDoesNot() {
        try (ChildJvm jvm = ChildJvm.start(Sleeper.class)) {
            jvm.awaitLine("started");
            jvm.kill();
            assertThatThrownBy(() -> jvm.awaitLine("hook ran")).hasMessageContainingAll("status 137", "started");
        }
    }

    @Test
    void aFrozenJvmDoesNothingUntilThawed() {
        try (ChildJvm jvm = ChildJvm.start(Sleeper.class)) {
            jvm.awaitLine("started");
            jvm.freeze();
            ProcessHandle.of(jvm.pid()).orElseThrow().destroy();
            assertThatThrownBy(() -> jvm.awaitLine("hook ran", Duration.ofMillis(300)))
                    .hasMessageContaining("did not print");
            jvm.thaw();
            jvm.awaitLine("hook ran");
        }
    }
}
