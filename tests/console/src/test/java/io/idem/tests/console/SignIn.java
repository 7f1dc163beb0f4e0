package io.idem.tests.console;

import java.util.Map;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.ReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.csrf.CsrfWebFilter;
import org.springframework.security.web.server.util.matcher.ServerWebExchangeMatcher.MatchResult;
import reactor.core.publisher.Mono;

/**
 * An application whose rule is "any signed-in user". Browsers sign in with a form and need a CSRF token, and programs use
 * HTTP Basic. Only ann is an operator.
 */
final class SignIn {

    static final String PASSWORD = "secret";

    private SignIn() {}

    private static Mono<UserDetails> user(String name) {
        String authority =
                Map.of("ann", "ROLE_IDEM_OPERATOR", "job", "SCOPE_operate").getOrDefault(name, "ROLE_USER");
        return Mono.just(User.withUsername(name)
                .password("{noop}" + PASSWORD)
                .authorities(authority)
                .build());
    }

    static class UnderMvc {

        @Bean
        SecurityFilterChain chain(HttpSecurity http) throws Exception {
            return http.authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
                    .formLogin(Customizer.withDefaults())
                    .httpBasic(Customizer.withDefaults())
                    .csrf(csrf -> csrf.ignoringRequestMatchers(request -> request.getHeader("Authorization") != null))
                    .build();
        }

        @Bean
        UserDetailsService users() {
            return name -> user(name).block();
        }
    }

    static class UnderWebFlux {

        @Bean
        SecurityWebFilterChain chain(ServerHttpSecurity http) {
            return http.authorizeExchange(exchanges -> exchanges.anyExchange().authenticated())
                    .formLogin(Customizer.withDefaults())
                    .httpBasic(Customizer.withDefaults())
                    .csrf(csrf -> csrf.requireCsrfProtectionMatcher(
                            exchange -> exchange.getRequest().getHeaders().getFirst("Authorization") != null
                                    ? MatchResult.notMatch()
                                    : CsrfWebFilter.DEFAULT_CSRF_MATCHER.matches(exchange)))
                    .build();
        }

        @Bean
        ReactiveUserDetailsService users() {
            return SignIn::user;
        }
    }

    /** Spring Security is there, and lets everybody in. */
    static class NobodyUnderMvc {

        @Bean
        SecurityFilterChain chain(HttpSecurity http) throws Exception {
            return http.csrf(csrf -> csrf.disable()).build();
        }
    }

    static class NobodyUnderWebFlux {

        @Bean
        SecurityWebFilterChain chain(ServerHttpSecurity http) {
            return http.csrf(csrf -> csrf.disable())
                    .anonymous(Customizer.withDefaults())
                    .build();
        }
    }
}
