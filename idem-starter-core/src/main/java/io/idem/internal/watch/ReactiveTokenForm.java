package io.idem.internal.watch;

import static io.idem.internal.reflection.PrivateMember.FORM_DATA;

import org.springframework.util.MultiValueMap;
import org.springframework.web.reactive.function.BodyInserters;
import org.springframework.web.reactive.function.client.ClientRequest;

/** Recognizes a {@code WebClient}'s request for an OAuth 2 token, as {@link TokenForm} does for the blocking clients. */
final class ReactiveTokenForm {

    private ReactiveTokenForm() {}

    /** Spring Security sends its form with {@code BodyInserters.fromFormData}, which keeps the form in a private field. */
    static boolean asksForToken(ClientRequest request) {
        if (!(request.body() instanceof BodyInserters.FormInserter<?> inserter)) {
            return false;
        }
        return FORM_DATA.existsIn(inserter.getClass())
                && FORM_DATA.read(inserter) instanceof MultiValueMap<?, ?> form
                && form.containsKey(TokenForm.GRANT_TYPE);
    }
}
