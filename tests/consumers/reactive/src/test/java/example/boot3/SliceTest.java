package example.boot3;

import example.Repeats;
import org.springframework.boot.test.autoconfigure.web.reactive.WebFluxTest;

@WebFluxTest(properties = "idem.memory.enabled=true")
class SliceTest extends Repeats {}
