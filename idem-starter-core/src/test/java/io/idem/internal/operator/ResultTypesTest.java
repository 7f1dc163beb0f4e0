package io.idem.internal.operator;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.spi.Label;
import org.junit.jupiter.api.Test;

class ResultTypesTest {

    @Test
    void anOperationIsFoundByTheNameThatItsRecordsHave() {
        String name = "pay\n" + "x".repeat(300);
        ResultTypes types = new ResultTypes();

        types.add(name, String.class);

        assertThat(types.of(new Label("", name, "", "", "").operation())).containsExactly(String.class);
    }
}
