package example;

import static io.idem.test.IdempotentRequests.assertTakesEffectOnce;
import static io.idem.test.IdempotentRequests.key;
import static io.idem.test.IdempotentRequests.token;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.security.test.web.servlet.request.SecurityMockMvcRequestPostProcessors.user;
import static org.springframework.security.test.web.servlet.setup.SecurityMockMvcConfigurers.springSecurity;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;

import io.idem.tests.support.Effects;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.web.context.WebApplicationContext;

class MockMvcTest {

    private static final Node node = Node.on(Setup.H2)
            .with(Node.Extra.SECURITY)
            .with("idem.header", "X-Key")
            .start(Shop.class, StoredResultsTest.Open.class);

    private final MockMvc mvc = MockMvcBuilders.webAppContextSetup((WebApplicationContext) node.context())
            .apply(springSecurity())
            .addFilters(node.context()
                    .getBean("idemFilter", FilterRegistrationBean.class)
                    .getFilter())
            .build();
    private final LongSupplier rows = node.bean(Effects.class)::total;

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void guardedHandlersPass() {
        // docs:takes-effect-once
        assertTakesEffectOnce(mvc, post("/orders/mug").with(key()), rows);
        assertTakesEffectOnce(mvc, post("/checkout/mug").with(token("checkout")).with(user("anna")), rows);
        // docs:end
    }

    @Test
    void anUnguardedHandlerAndARefusedRequestFail() {
        assertThatThrownBy(
                        () -> assertTakesEffectOnce(mvc, post("/unguarded/mug").with(key()), rows))
                .hasMessageContaining("10L");
        assertThatThrownBy(() -> assertTakesEffectOnce(mvc, post("/orders/mug"), rows))
                .hasMessageContaining("key-missing");
    }
}
