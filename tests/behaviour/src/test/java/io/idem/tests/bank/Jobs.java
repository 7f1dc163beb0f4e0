package io.idem.tests.bank;

import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Pause;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.filter.OncePerRequestFilter;

/** Handlers with several routes. Release 0.1.0 can run these too. */
@RestController
@Transactional
public class Jobs {

    @Autowired
    private Effects effects;

    @PostMapping({"/v1/jobs/{row}", "/api/v1/{row:.+}/jobs"})
    @Idempotent
    String job(@PathVariable String row) {
        return run(row);
    }

    @PostMapping({"/v1/named/{row}", "/api/v1/named/{row}"})
    @Idempotent(name = "named")
    String named(@PathVariable String row) {
        return run(row);
    }

    @RequestMapping(
            path = "/notify",
            method = {RequestMethod.GET, RequestMethod.POST})
    @Idempotent(key = "#payment")
    String notified(@RequestParam String payment) {
        return run(payment);
    }

    @PostMapping({"/v1/reviews/{row}", "/v2/reviews/{row}"})
    @Idempotent(source = KeySource.CONTENT, retention = "1h")
    String review(@PathVariable String row) {
        return run(row);
    }

    private String run(String row) {
        effects.add(row);
        Pause.point(row);
        return Keys.fresh();
    }

    /** Signs in a user whose only name is its {@code toString}. */
    public static class NamelessUser extends OncePerRequestFilter {

        record Account(String login) {}

        @Override
        protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
                throws ServletException, IOException {
            if (request.getHeader("Authorization") != null) {
                SecurityContextHolder.getContext()
                        .setAuthentication(
                                new UsernamePasswordAuthenticationToken(new Account("anna"), null, List.of()));
            }
            try {
                chain.doFilter(request, response);
            } finally {
                SecurityContextHolder.clearContext();
            }
        }
    }
}
