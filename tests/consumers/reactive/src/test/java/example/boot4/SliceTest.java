package example.boot4;

import example.Repeats;
import org.springframework.boot.webflux.test.autoconfigure.WebFluxTest;

@WebFluxTest(properties = "idem.memory.enabled=true")
class SliceTest extends Repeats {}
