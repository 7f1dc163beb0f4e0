package org.springframework.samples.clinic;

import java.util.UUID;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** An application's controller whose package begins like Spring's own. */
@RestController
public class Owners {

    @PostMapping("/{version}/owners")
    String add() {
        return UUID.randomUUID().toString();
    }
}
