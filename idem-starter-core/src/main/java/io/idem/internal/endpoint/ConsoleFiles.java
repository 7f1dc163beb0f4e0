package io.idem.internal.endpoint;

import java.util.Optional;
import org.springframework.core.io.Resource;

/** The console's page, scripts and styles. The module {@code idem-console} has the bean. */
public interface ConsoleFiles {

    /** Finds the file for the last part of a path under the endpoint. Each such name begins with {@code console}. */
    Optional<Resource> find(String name);
}
