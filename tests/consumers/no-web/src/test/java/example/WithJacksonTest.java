package example;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

class WithJacksonTest {

    @Test
    void replaysAValueWithTheOneJacksonThatIsThere() {
        assertThat(ClassUtils.isPresent("tools.jackson.databind.ObjectMapper", null))
                .isNotEqualTo(ClassUtils.isPresent("com.fasterxml.jackson.databind.ObjectMapper", null));
        try (ConfigurableApplicationContext worker = Worker.start(Worker.Refunds.class)) {
            Worker.Refunds refunds = worker.getBean(Worker.Refunds.class);
            assertThat(refunds.refund("p1", 5)).isEqualTo(refunds.refund("p1", 5));
        }
    }
}
