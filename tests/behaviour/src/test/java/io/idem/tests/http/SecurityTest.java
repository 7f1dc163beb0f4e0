package io.idem.tests.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.jwk.source.ImmutableSecret;
import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Node;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import java.security.Principal;
import java.util.ArrayList;
import java.util.List;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.aopalliance.intercept.MethodInterceptor;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;
import org.springframework.security.access.prepost.PostAuthorize;
import org.springframework.security.access.prepost.PostFilter;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.oauth2.jose.jws.MacAlgorithm;
import org.springframework.security.oauth2.jwt.JwsHeader;
import org.springframework.security.oauth2.jwt.JwtClaimsSet;
import org.springframework.security.oauth2.jwt.JwtEncoderParameters;
import org.springframework.security.oauth2.jwt.NimbusJwtDecoder;
import org.springframework.security.oauth2.jwt.NimbusJwtEncoder;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.csrf.CsrfToken;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** With Redis in front, a replay is answered as early as it ever is, so that is where security could be skipped. */
class SecurityTest {

    private static final SecretKey SECRET = new SecretKeySpec(Keys.fresh().getBytes(UTF_8), "HmacSHA256");

    private static final Node node =
            Node.on(Setup.BOTH).with(Node.Extra.SECURITY).start(Security.class, Payments.class);

    @AfterAll
    static void stop() {
        node.close();
    }

    @Test
    void twoUsersWithOneKeyAndBodyEachGetTheirOwnAnswer() {
        Request pay = node.post("/api/pay?row=two-users").key("1");
        Reply a = basic(pay, "buyer1").send().is("200");
        Reply b = basic(pay, "buyer2").send().is("200");

        assertThat(basic(pay, "buyer1").send().replays(a).text()).startsWith("buyer1");
        assertThat(basic(pay, "buyer2").send().replays(b).text()).startsWith("buyer2");
        assertThat(node.effects("two-users")).isEqualTo(2);
    }

    @Test
    void aRefreshedAccessTokenGetsTheReplay() {
        Request pay = node.post("/api/pay?row=a").key(Keys.fresh());
        Reply first = jwt(pay, "pay").send().is("200");
        jwt(pay, "pay").send().replays(first);
    }

    @Test
    void theAnonymousUserIsNobody() {
        node.post("/api/open").key("1").send().is("400 caller-unknown");
    }

    @Test
    void methodSecurityComesBeforeTheClaimAndBeforeTheReplay() {
        Request pay = node.post("/api/pay?row=a").key(Keys.fresh());
        jwt(pay, "read").send().is("403");
        Reply first = jwt(pay, "pay").send().is("200");

        jwt(pay, "read").send().is("403");
        jwt(pay, "pay").send().replays(first);
    }

    @Test
    void aReplayPassesPostAuthorizeWithTheFirstResult() {
        String row = Keys.fresh();
        Request request = node.post("/api/checked?row=" + row).key(row);
        Reply first = jwt(request, "secret").send().is("201");

        assertThat(jwt(request, "pay").send().is("403").text()).doesNotContain(row);
        jwt(request, "secret").send().replays(first);
        assertThat(node.effects(row)).isOne();
    }

    @Test
    void aResultThatPostAuthorizeDeniesIsDoneAndStaysHidden() {
        String row = Keys.fresh();
        Request request = jwt(node.post("/api/checked?row=" + row).key(row), "pay");

        assertThat(request.send().is("403").text()).doesNotContain(row);
        assertThat(request.send().is("403").text()).doesNotContain(row);
        assertThat(node.effects(row)).isOne();
    }

    @Test
    void whatAFilterOrAnAspectRemovesIsInNeitherResponse() {
        for (String path : List.of("/api/filtered", "/api/masked-outside", "/api/masked-inside")) {
            Request request = jwt(node.post(path).key(Keys.fresh()), "pay");
            Reply first = request.send().is("200");

            assertThat(first.text()).contains("public").doesNotContain("secret");
            request.send().replays(first);
        }
    }

    @Test
    void aSignedInBrowserNeedsItsCsrfTokenToGetAToken() {
        Reply page = node.post("/csrf").method("GET").send();
        Reply login = node.post("/login")
                .header("Cookie", cookie(page))
                .form("username=buyer1&password=pass&_csrf=" + page.text())
                .send();
        String session = cookie(login);
        Request csrf = node.post("/csrf").method("GET").header("Cookie", session);
        Request ask = node.post("/idem/tokens/checkout").header("Cookie", session);
        ask.send().is("403");
        String token = ask.header("X-CSRF-TOKEN", csrf.send().text()).send().member("token");

        // Spring masks the CSRF token anew each time that it is shown.
        Request checkout = node.post("/checkout").header("Cookie", session);
        Reply first = checkout.form(
                        "_idem_key=" + token + "&_csrf=" + csrf.send().text())
                .send();
        assertThat(first.is("200").text()).startsWith("buyer1");
        checkout.form("_idem_key=" + token + "&_csrf=" + csrf.send().text())
                .send()
                .replays(first);
        jwt(node.post("/checkout").key(token), "pay").send().is("400 token-invalid");
    }

    private static String cookie(Reply reply) {
        return reply.header("Set-Cookie").split(";", 2)[0];
    }

    private static Request basic(Request request, String user) {
        return request.header("Authorization", "Basic " + HttpHeaders.encodeBasicAuth(user, "pass", UTF_8));
    }

    private static Request jwt(Request request, String scope) {
        JwtClaimsSet claims = JwtClaimsSet.builder()
                .subject("phone")
                .id(Keys.fresh())
                .claim("scope", scope)
                .build();
        String token = new NimbusJwtEncoder(new ImmutableSecret<>(SECRET))
                .encode(JwtEncoderParameters.from(
                        JwsHeader.with(MacAlgorithm.HS256).build(), claims))
                .getTokenValue();
        return request.header("Authorization", "Bearer " + token);
    }

    @EnableMethodSecurity
    static class Security {

        @Bean
        SecurityFilterChain chain(HttpSecurity http) throws Exception {
            return http.csrf(csrf -> csrf.ignoringRequestMatchers("/api/**"))
                    .httpBasic(Customizer.withDefaults())
                    .formLogin(Customizer.withDefaults())
                    .oauth2ResourceServer(server -> server.jwt(jwt ->
                            jwt.decoder(NimbusJwtDecoder.withSecretKey(SECRET).build())))
                    .build();
        }

        @Bean
        UserDetailsService users() {
            return name -> User.withUsername(name)
                    .password("{noop}pass")
                    .authorities("SCOPE_pay")
                    .build();
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static Advisor maskOutside() {
            return mask("maskedOutside", 0);
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static Advisor maskInside() {
            return mask("maskedInside", Ordered.LOWEST_PRECEDENCE);
        }

        private static Advisor mask(String method, int order) {
            NameMatchMethodPointcutAdvisor advisor =
                    new NameMatchMethodPointcutAdvisor((MethodInterceptor) call -> ((List<?>) call.proceed())
                            .stream().filter(line -> !line.equals("secret")).toList());
            advisor.setMappedName(method);
            advisor.setOrder(order);
            return advisor;
        }
    }

    public record Statement(String level, String row) {}

    @RestController
    @Transactional
    static class Payments {
        private final Effects effects;

        Payments(Effects effects) {
            this.effects = effects;
        }

        @GetMapping("/csrf")
        String csrf(CsrfToken token) {
            return token.getToken();
        }

        @PostMapping("/api/pay")
        @PreAuthorize("hasAuthority('SCOPE_pay')")
        @Idempotent
        String pay(@RequestParam String row, Principal user) {
            effects.add(row);
            return user.getName() + Keys.fresh();
        }

        @PostMapping("/checkout")
        @Idempotent(name = "checkout", source = KeySource.TOKEN)
        String checkout(Principal user) {
            return pay("checkout", user);
        }

        @PostMapping("/api/open")
        @Idempotent
        void open() {}

        @PostMapping("/api/checked")
        @PostAuthorize("hasAuthority('SCOPE_' + returnObject.body.level)")
        @Idempotent
        ResponseEntity<Statement> checked(@RequestParam String row) {
            effects.add(row);
            return ResponseEntity.status(201).body(new Statement("secret", row));
        }

        @PostMapping("/api/filtered")
        @PostFilter("filterObject != 'secret'")
        @Idempotent
        List<String> filtered() {
            return new ArrayList<>(List.of("public", "secret", Keys.fresh()));
        }

        @PostMapping("/api/masked-outside")
        @Idempotent
        List<String> maskedOutside() {
            return filtered();
        }

        @PostMapping("/api/masked-inside")
        @Idempotent
        List<String> maskedInside() {
            return filtered();
        }
    }
}
