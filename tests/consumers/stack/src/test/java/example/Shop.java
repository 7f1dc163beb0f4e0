package example;

import static org.assertj.core.api.Assertions.assertThat;

import graphql.schema.DataFetchingEnvironment;
import io.idem.Idempotency;
import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.tests.bank.Rig;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Threads;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Set;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.graphql.data.method.annotation.Argument;
import org.springframework.graphql.data.method.annotation.MutationMapping;
import org.springframework.http.CacheControl;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.CrossOrigin;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Each run adds a row, and has an answer of its own. */
@RestController
class Shop {

    @Autowired
    private Effects effects;

    @Autowired
    private Idempotency idempotency;

    @PostMapping("/orders/{row}")
    @CrossOrigin("https://pages.example")
    @Idempotent(name = "order")
    @Transactional
    String order(@PathVariable String row) {
        effects.add(row);
        Pause.point(row);
        return "receipt " + Keys.fresh();
    }

    @PostMapping("/callbacks/{row}")
    @Idempotent(name = "callback", key = "#row", lock = "'ledger'")
    @Transactional
    String callback(@PathVariable String row) {
        return order(row);
    }

    @PostMapping("/checkout/{row}")
    @Idempotent(name = "checkout", source = KeySource.TOKEN)
    @Transactional
    String checkout(@PathVariable String row) {
        return order(row);
    }

    @PostMapping("/charges/{row}")
    @Idempotent(name = "charge")
    @Transactional
    String charge(@PathVariable String row) {
        return idempotency.step("card", String.class).run(key -> "receipt of the card") + order(row);
    }

    @PostMapping("/api-keys/{row}")
    @Idempotent(name = "api-key")
    ResponseEntity<String> apiKey(@PathVariable String row) {
        return ResponseEntity.ok().cacheControl(CacheControl.noStore()).body(order(row));
    }

    @PostMapping("/passwords/{row}")
    @Idempotent(name = "password")
    @Transactional
    String password(@PathVariable String row, HttpServletResponse response) {
        response.setHeader("cache-control", "private, No-Store");
        return order(row);
    }

    @PostMapping("/unguarded/{row}")
    String unguarded(@PathVariable String row) {
        return order(row);
    }

    @MutationMapping("order")
    @Idempotent(name = "mutation")
    String mutation(@Argument String row, DataFetchingEnvironment field) {
        return order(row);
    }

    /** Twenty repeats at once, then a token, a lock and a step. */
    static void assertWorks(Node node) {
        String row = Keys.fresh();
        assertThat(Set.copyOf(Threads.together(
                        20,
                        i -> Rig.settled(node.post("/orders/" + row).key(row)).text())))
                .singleElement()
                .asString()
                .startsWith("receipt");
        assertThat(node.effects(row)).isOne();

        for (String path : List.of("/checkout/", "/callbacks/", "/charges/")) {
            String other = Keys.fresh();
            String key = path.equals("/checkout/")
                    ? node.post("/idem/tokens/checkout").send().member("token")
                    : other;
            Request request = node.post(path + other).key(key);
            Reply first = request.send().is("200");
            request.send().replays(first);
            assertThat(node.effects(other)).isOne();
        }
    }
}
