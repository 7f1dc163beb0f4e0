package io.idem.tests.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.Idempotent;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpSession;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Future;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Bean;
import org.springframework.http.HttpStatus;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.validation.beanvalidation.LocalValidatorFactoryBean;
import org.springframework.web.bind.ServletRequestBindingException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestAttribute;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.SessionAttribute;
import org.springframework.web.bind.annotation.SessionAttributes;
import org.springframework.web.bind.support.SessionStatus;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Repeats whose arguments can no longer be bound. */
class UnboundRepeatsTest {

    private static final AtomicReference<Instant> NOW = new AtomicReference<>(Instant.parse("2030-01-01T00:00:00Z"));
    private static final Node node = Node.on(Setup.H2).start(Settings.class, Bookings.class, Wizard.class);

    private final String key = Keys.fresh();
    private final Instant slot = NOW.get().plus(Duration.ofHours(1));
    private final String booking = "{\"row\":\"" + key + "\",\"owner\":\"anna\",\"at\":\"" + slot + "\"}";

    @AfterAll
    static void stop() {
        node.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"/by-header", "/by-business-key", "/by-fingerprint", "/by-parameter", "/by-owner"})
    void aBookingWhoseTimeHasPassedIsReplayed(String path) {
        Request book = node.post(path + "?at=" + slot + "&row=" + key)
                .key(key)
                .json(booking)
                .header("X-User", "anna");
        Reply first = book.send().is("200");

        NOW.set(slot.plusSeconds(1));

        book.send().replays(first);
        node.post(path + "?at=" + slot + "&row=new")
                .key(Keys.fresh())
                .json(booking.replace(key, "new"))
                .header("X-User", "anna")
                .send()
                .is("400");
        assertThat(node.effects(key)).isOne();
    }

    @Test
    void onlyTheSameRequestOfACallerWhoStillMayGetsIt() {
        Request book = node.post("/by-owner").json(booking);
        book.key(key).header("X-User", "anna").send().is("200");
        NOW.set(slot.plusSeconds(1));

        book.key(Keys.fresh()).header("X-User", "anna").send().is("400");
        book.key(key).header("X-User", "bert").send().is("400");
        book.key(key)
                .header("X-User", "anna")
                .json(booking.replace("anna", "cora"))
                .send()
                .is("400");
        book.key(key)
                .header("X-User", "anna")
                .header("X-Barred", "by the interceptor")
                .send()
                .is("400");
        book.key(key).header("X-User", "anna").header("X-Role", "none").send().is("403");
        assertThat(node.effects(key)).isOne();
    }

    @Test
    void anAttributeThatASignInSetsIsNeverDoneWithout() {
        Request pay = node.post("/by-request-attribute/" + key);
        pay.header("X-Uid", "anna").send().is("200");
        pay.send().is("400");

        String session =
                node.post("/wizard/start?row=a").send().header("Set-Cookie").split(";", 2)[0];
        Request leave = node.post("/by-session-attribute").key(key).header("Cookie", session);
        leave.send().is("200");
        leave.send().is("409 result-not-kept");
    }

    @Test
    void aRepeatOfACallInDoubtIsToldSo() {
        Request book = node.post("/failing").key(key).json(booking);
        book.send().is("500");
        NOW.set(slot.plusSeconds(1));

        book.send().is("409 outcome-unknown");
    }

    @Test
    void aWizardsSecondSubmitIsReplayedUnlessMethodSecurityNeedsWhatHasGone() {
        for (String path : List.of("/wizard/finish", "/wizard/secured")) {
            String row = Keys.fresh();
            String session = node.post("/wizard/start?row=" + row)
                    .send()
                    .header("Set-Cookie")
                    .split(";", 2)[0];
            Request finish = node.post(path).key(row).header("Cookie", session).header("X-User", "anna");
            Reply first = finish.send().is("200");

            if (path.endsWith("finish")) {
                finish.send().replays(first);
            } else {
                finish.send().is("409 result-not-kept");
            }
            assertThat(node.effects(row)).isOne();
        }
    }

    public record Booking(String row, String owner, @Future Instant at) {}

    @EnableMethodSecurity
    static class Settings implements WebMvcConfigurer {

        @Bean
        static LocalValidatorFactoryBean validator() {
            LocalValidatorFactoryBean validator = new LocalValidatorFactoryBean();
            validator.setConfigurationInitializer(
                    settings -> settings.clockProvider(() -> ((InstantSource) NOW::get).withZone(ZoneOffset.UTC)));
            return validator;
        }

        @Override
        public void addInterceptors(InterceptorRegistry registry) {
            registry.addInterceptor(new HandlerInterceptor() {
                @Override
                public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler)
                        throws Exception {
                    request.setAttribute("uid", request.getHeader("X-Uid"));
                    String user = request.getHeader("X-User");
                    String role = Objects.toString(request.getHeader("X-Role"), "book");
                    SecurityContextHolder.getContext()
                            .setAuthentication(
                                    user == null
                                            ? null
                                            : new UsernamePasswordAuthenticationToken(
                                                    user, null, AuthorityUtils.createAuthorityList(role)));
                    if (request.getHeader("X-Barred") != null
                            && request.getDispatcherType() == DispatcherType.REQUEST) {
                        throw new ServletRequestBindingException("barred");
                    }
                    return true;
                }
            });
        }
    }

    @RestController
    static class Bookings {

        @Autowired
        private Effects effects;

        @PostMapping("/by-header")
        @Idempotent
        String byHeader(@Valid @RequestBody Booking booking) {
            effects.add(booking.row());
            return Keys.fresh();
        }

        @PostMapping("/by-business-key")
        @Idempotent(key = "#booking.row")
        String byBusinessKey(@Valid @RequestBody Booking booking) {
            return byHeader(booking);
        }

        @PostMapping("/by-fingerprint")
        @Idempotent(key = "#row", fingerprint = "#booking.at")
        String byFingerprint(@Valid @RequestBody Booking booking, @RequestParam String row) {
            return byHeader(booking);
        }

        @PostMapping("/by-parameter")
        @Idempotent(key = "#booking.row")
        String byParameter(@RequestBody Booking booking, @RequestParam @Future Instant at) {
            return byHeader(booking);
        }

        @PostMapping("/by-owner")
        @PreAuthorize("hasAuthority('book') and #booking.owner == authentication.name")
        @Idempotent
        String byOwner(@Valid @RequestBody Booking booking) {
            return byHeader(booking);
        }

        @PostMapping("/by-request-attribute/{id}")
        @Idempotent(key = "#id")
        String byRequestAttribute(@PathVariable String id, @RequestAttribute String uid) {
            return uid;
        }

        @PostMapping("/by-session-attribute")
        @Idempotent
        String bySessionAttribute(@SessionAttribute Booking draft, HttpSession session) {
            session.removeAttribute("draft");
            return draft.owner();
        }

        @PostMapping("/failing")
        @Idempotent
        String failing(@Valid @RequestBody Booking booking) {
            throw new IllegalStateException(byHeader(booking));
        }

        @ExceptionHandler(org.springframework.security.access.AccessDeniedException.class)
        @ResponseStatus(HttpStatus.FORBIDDEN)
        void denied() {}
    }

    @RestController
    @SessionAttributes("draft")
    static class Wizard {

        @Autowired
        private Effects effects;

        @PostMapping("/wizard/start")
        void start(@RequestParam String row, HttpSession session) {
            session.setAttribute("draft", new Booking(row, "anna", null));
        }

        @PostMapping("/wizard/finish")
        @Idempotent
        String finish(@ModelAttribute("draft") Booking draft, SessionStatus status) {
            effects.add(draft.row());
            status.setComplete();
            return Keys.fresh();
        }

        @PostMapping("/wizard/secured")
        @PreAuthorize("#draft.owner == authentication.name")
        @Idempotent
        String secured(@ModelAttribute("draft") Booking draft, SessionStatus status) {
            return finish(draft, status);
        }
    }
}
