package example.boot4;

import example.Slices;
import org.junit.jupiter.api.Nested;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;

class SlicesTest {

    @Nested
    @WebMvcTest
    class WithoutIdem extends Slices.WebWithoutIdem {}

    @Nested
    @WebMvcTest(properties = "idem.memory.enabled=true")
    class WithMemory extends Slices.WebWithMemory {}

    @Nested
    @DataJpaTest
    class Jpa extends Slices.Jpa {}
}
