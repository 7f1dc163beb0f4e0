package example;

import static io.idem.test.IdempotentRequests.assertTakesEffectOnce;
import static io.idem.test.IdempotentRequests.key;
import static io.idem.test.IdempotentRequests.token;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.security.test.web.servlet.request.SecurityMockMvcRequestPostProcessors.user;
import static org.springframework.security.test.web.servlet.setup.SecurityMockMvcConfigurers.springSecurity;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;

import io.idem.tests.bank.Rig;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Node;
import io.idem.tests.support.Setup;
import java.util.List;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.test.context.TestSecurityContextHolder;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.RequestBuilder;
import org.springframework.test.web.servlet.setup.MockMvcBuilders;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;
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
    void theTestsUserStaysSignedInAfterAnEarlierRequest() throws Exception {
        TestSecurityContextHolder.setAuthentication(new UsernamePasswordAuthenticationToken("bert", null, List.of()));
        try {
            mvc.perform(post("/unguarded/mug"));

            // So short a key is refused unless the caller is known.
            assertTakesEffectOnce(mvc, post("/orders/mug").header("X-Key", "1"), rows);
        } finally {
            TestSecurityContextHolder.clearContext();
        }
    }

    @Test
    void aLeasedRepeatInsideATestsTransactionIsReplayed() {
        try (Node leased = Node.on(Setup.MEMORY).start(Shop.class)) {
            MockMvc inTest = MockMvcBuilders.webAppContextSetup((WebApplicationContext) leased.context())
                    .addFilters(leased.context()
                            .getBean("idemFilter", FilterRegistrationBean.class)
                            .getFilter())
                    .build();
            RequestBuilder order = post("/orders/mug").with(key());

            List<String> answers = new TransactionTemplate(leased.bean(PlatformTransactionManager.class))
                    .execute(test -> Stream.of(order, order)
                            .map(each -> Rig.unchecked(() -> inTest.perform(each)
                                    .andReturn()
                                    .getResponse()
                                    .getContentAsString()))
                            .toList());

            assertThat(answers.get(1)).startsWith("receipt").isEqualTo(answers.get(0));
        }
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
