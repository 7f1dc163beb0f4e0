package example.boot3;

import example.Slices;
import org.junit.jupiter.api.Nested;
import org.springframework.boot.test.autoconfigure.orm.jpa.DataJpaTest;
import org.springframework.boot.test.autoconfigure.web.servlet.WebMvcTest;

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
