package io.idem.tests.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.Idempotency;
import io.idem.IdempotencyException;
import io.idem.Idempotent;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import java.io.EOFException;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.MessageSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.support.StaticMessageSource;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/** Refusals in an application that has a catch-all exception handler. */
class ProblemsTest {

    private static final Node node = Node.on(Setup.H2).start(Handlers.class, Errors.class, Texts.class, CutOff.class);

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void aRefusalIsAProblemWhateverTheCatchAllOrTheClientWants() {
        Reply reply = node.post("/pay").header("Accept", "image/png").send().is("400 key-missing");

        assertThat(reply.member("status")).isEqualTo("400");
        assertThat(reply.member("detail")).startsWith("This request needs a key.");
        node.post("/wrapped").send().is("400 key-missing");
        node.post("/later").send().is("400 key-missing");
    }

    @Test
    void theDetailIsInTheClientsLanguageAndCanBeReplaced() {
        Request request = node.post("/pay");
        assertThat(request.header("Accept-Language", "zh-CN").send().member("detail"))
                .startsWith("此请求需要幂等键");
        assertThat(request.header("Accept-Language", "fr").send().member("detail"))
                .startsWith("This request");
        assertThat(request.header("Accept-Language", "de").send().member("detail"))
                .isEqualTo("\"Idempotency-Key\" fehlt");
    }

    @Test
    void aHandlerThatNamesARefusalGetsIt() {
        Request request = node.post("/pay").key(Keys.fresh());
        request.send().is("200");

        Reply reply = request.json("1").send().is("422");
        assertThat(reply.member("error")).isEqualTo("key-reused");
    }

    @Test
    void otherExceptionsGoToTheCatchAllAndFreeTheKeyUnlessWorkCommitted() {
        Request nothingDone = node.post("/fails?commit=false").key(Keys.fresh());
        assertThat(nothingDone.send().is("200").text()).isEqualTo("caught");
        nothingDone.send().is("200");

        Request committed = node.post("/fails?commit=true").key(Keys.fresh());
        assertThat(committed.send().is("200").text()).isEqualTo("caught");
        committed.send().is("409 outcome-unknown");
        assertThat(node.effects("committed")).isOne();
    }

    @Test
    void aBrokenConnectionGoesToTheApplicationsHandlersAndIsNeverAnEmptySuccess() {
        assertThat(node.post("/cut-off").send().is("200").text()).isEqualTo("caught");
        try (Node plain = Node.on(Setup.MEMORY).start(CutOff.class)) {
            plain.post("/cut-off").send().is("500");
        }
    }

    /** Not guarded itself. */
    @RestController
    static class CutOff {
        @Autowired
        Idempotency idempotency;

        @PostMapping("/cut-off")
        void cutOff() {
            idempotency.run("inner", Keys.fresh(), null, () -> {
                throw new IllegalStateException(new EOFException("The database has hung up"));
            });
        }
    }

    static class Texts {
        @Bean
        MessageSource messageSource() {
            StaticMessageSource texts = new StaticMessageSource();
            texts.setUseCodeAsDefaultMessage(true);
            texts.addMessage("idem.key-missing", Locale.GERMAN, "\"{0}\" fehlt");
            return texts;
        }
    }

    @RestControllerAdvice
    static class Errors {
        @ExceptionHandler(Exception.class)
        String anything() {
            return "caught";
        }

        // docs:own-refusal
        @ExceptionHandler(IdempotencyException.KeyReused.class)
        ResponseEntity<Map<String, String>> reused(IdempotencyException refusal) {
            return ResponseEntity.status(refusal.status()).body(Map.of("error", refusal.code()));
        }
        // docs:end
    }

    @RestController
    static class Handlers {
        private final Idempotency idempotency;
        private final TransactionTemplate transactions;
        private final Effects effects;

        Handlers(Idempotency idempotency, TransactionTemplate transactions, Effects effects) {
            this.idempotency = idempotency;
            this.transactions = transactions;
            this.effects = effects;
        }

        @PostMapping("/pay")
        @Idempotent
        void pay() {}

        @PostMapping("/fails")
        @Idempotent
        void fails(@RequestParam boolean commit) {
            if (commit) {
                transactions.executeWithoutResult(status -> effects.add("committed"));
            }
            throw new IllegalStateException();
        }

        @PostMapping("/wrapped")
        void wrapped() {
            try {
                idempotency.run("inner", null, null, () -> {});
            } catch (RuntimeException e) {
                throw new IllegalStateException(e);
            }
        }

        @PostMapping("/later")
        Callable<String> later() {
            return () -> idempotency.call("inner", " ", null, String.class).run(() -> "ran");
        }

        @ExceptionHandler(RuntimeException.class)
        String anythingHere() {
            return "caught";
        }
    }
}
