package example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.ClassUtils;

class WithoutJacksonTest {

    @Test
    void aVoidMethodRunsOnceAndTheStartersBringNoWebStack() {
        assertThat(ClassUtils.isPresent("jakarta.servlet.Filter", null)).isFalse();
        try (ConfigurableApplicationContext worker = Worker.start(Worker.Credits.class)) {
            worker.getBean(Worker.Credits.class).credit("p1");
            worker.getBean(Worker.Credits.class).credit("p1");

            assertThat(worker.getBean(JdbcTemplate.class).queryForList("SELECT * FROM credit"))
                    .hasSize(1);
        }
    }

    @Test
    void aMethodWithAResultStopsTheStart() {
        assertThatThrownBy(() -> Worker.start(Worker.Refunds.class)).hasMessageContaining("needs Jackson");
    }
}
