package example;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.BDDMockito.given;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.header;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.jsonPath;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import io.idem.IdempotencyTokens;
import jakarta.persistence.EntityManager;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.ApplicationContext;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.web.servlet.MockMvc;
import org.springframework.test.web.servlet.RequestBuilder;
import org.springframework.transaction.annotation.Transactional;

/** The tests of an application's slices. Each generation of Spring Boot adds its own annotations to them. */
public final class Slices {

    private Slices() {}

    abstract static class Web {
        @Autowired
        MockMvc mvc;

        @MockitoBean
        Purchases purchases;
    }

    public abstract static class WebWithoutIdem extends Web {
        @Autowired
        ApplicationContext context;

        @Test
        void aTemplateCanStillIssueAToken() {
            assertThat(context.getBean("idemTokens", IdempotencyTokens.class).issue("checkout"))
                    .isNotBlank();
        }

        @Test
        void startsAndIgnoresTheAnnotation() throws Exception {
            mvc.perform(post("/purchases?sku=tea")).andExpect(status().isOk());
        }
    }

    public abstract static class WebWithMemory extends Web {
        @Test
        void replaysAndRefuses() throws Exception {
            Purchase first = new Purchase();
            given(purchases.add("tea")).willReturn(first).willReturn(new Purchase());
            RequestBuilder buy = post("/purchases?sku=tea").header("Idempotency-Key", UUID.randomUUID());
            mvc.perform(buy).andExpect(status().isOk());
            mvc.perform(buy)
                    .andExpect(header().string("Idempotent-Replayed", "true"))
                    .andExpect(jsonPath("id").value(first.id));
            mvc.perform(post("/purchases?sku=tea")).andExpect(jsonPath("code").value("key-missing"));
            mvc.perform(post("/idem/tokens/checkout"))
                    .andExpect(jsonPath("token").isString());
        }
    }

    @Transactional
    public abstract static class Jpa {
        @Autowired
        EntityManager entities;

        @Test
        void starts() {
            entities.persist(new Purchase());
            assertThat(entities.createQuery("from Purchase", Purchase.class).getResultList())
                    .hasSize(1);
        }
    }
}
