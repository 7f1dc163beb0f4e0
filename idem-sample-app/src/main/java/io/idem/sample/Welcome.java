package io.idem.sample;

import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/** Prints how to try the shop, once it answers. */
@Component
record Welcome(Environment settings) {

    @EventListener(ApplicationReadyEvent.class)
    void print() {
        System.out.printf("""

                The shop is open. Send this twice, and see one order:

                  curl -i localhost:%1$s/api/orders -u buyer1:demo -H 'Idempotency-Key: first' --json '{"sku":"mug"}'

                Then try to break it: http://localhost:%1$s/lab
                More in idem-sample-app/README.md. Ctrl+C stops the shop.

                """, settings.getProperty("local.server.port"));
    }
}
