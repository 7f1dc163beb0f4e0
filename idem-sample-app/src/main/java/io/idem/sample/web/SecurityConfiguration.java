package io.idem.sample.web;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.core.userdetails.UsernameNotFoundException;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.csrf.CsrfException;

/** Browsers sign in with a form and send a CSRF token; programs use HTTP Basic. Either way, idem knows the caller. */
@Configuration
class SecurityConfiguration {

    private static final String POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
            + " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none';"
            + " require-trusted-types-for 'script'";

    @Bean
    SecurityFilterChain security(HttpSecurity http) throws Exception {
        return http.authorizeHttpRequests(
                        requests -> requests.requestMatchers("/staff/**", "/api/staff/**", "/actuator/**")
                                .hasRole("STAFF")
                                .requestMatchers("/", "/login/**", "/error", "/assets/**", "/idem/idem.*", "/lab/**")
                                .permitAll()
                                .requestMatchers("/api/products", "/callbacks/payment")
                                .permitAll()
                                .anyRequest()
                                .authenticated())
                .formLogin(form -> form.loginPage("/login").failureForwardUrl("/login/failed"))
                .logout(logout -> logout.logoutSuccessUrl("/"))
                // With no challenge, a browser never stores these credentials, so no other site can make it send them.
                .httpBasic(basic ->
                        basic.authenticationEntryPoint((request, response, failure) -> askForAccount(response)))
                .csrf(csrf -> csrf.ignoringRequestMatchers("/callbacks/payment")
                        .ignoringRequestMatchers(SecurityConfiguration::isFromProgram))
                .exceptionHandling(failures -> failures.accessDeniedHandler(SecurityConfiguration::refuse))
                .headers(headers -> headers.contentSecurityPolicy(policy -> policy.policyDirectives(POLICY)))
                .build();
    }

    /** Another site can make a browser send its session's cookie, but no {@code Authorization} header. */
    private static boolean isFromProgram(HttpServletRequest request) {
        return request.getHeader(HttpHeaders.AUTHORIZATION) != null
                || (request.getServletPath().startsWith("/api/") && request.getRequestedSessionId() == null);
    }

    /** A form whose session has gone is redirected, because Back cannot show a page that a post has made. */
    private static void refuse(HttpServletRequest request, HttpServletResponse response, AccessDeniedException why)
            throws IOException {
        String accepted = request.getHeader(HttpHeaders.ACCEPT);
        if (why instanceof CsrfException && accepted != null && accepted.contains(MediaType.TEXT_HTML_VALUE)) {
            response.sendRedirect("/login/expired");
        } else {
            response.sendError(HttpStatus.FORBIDDEN.value());
        }
    }

    private static void askForAccount(HttpServletResponse response) throws IOException {
        response.setStatus(HttpStatus.UNAUTHORIZED.value());
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.getWriter().write("{\"status\":401,\"detail\":\"Sign in, or send an account: curl -u buyer1:demo\"}");
    }

    /** The demo accounts: staff, and buyer1 to buyer999. */
    @Bean
    UserDetailsService accounts(@Value("${shop.password}") String password) {
        return name -> {
            if (!name.matches("staff|buyer[1-9][0-9]{0,2}")) {
                throw new UsernameNotFoundException("No such account");
            }
            return User.withUsername(name)
                    .password("{noop}" + password)
                    .roles(name.equals("staff") ? "STAFF" : "BUYER")
                    .build();
        };
    }
}
