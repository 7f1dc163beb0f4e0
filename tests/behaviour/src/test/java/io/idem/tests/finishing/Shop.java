package io.idem.tests.finishing;

import io.idem.Idempotent;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** One guarded method for each way to be finished or not. Each runs its key's script. */
@RestController
class Shop {

    /** The finisher does not look for due calls more often than this. */
    static final String SOON = "100ms";

    private final Scripts scripts;

    Shop(Scripts scripts) {
        this.scripts = scripts;
    }

    @PostMapping("/orders")
    @Idempotent(name = "order", finishAfter = SOON)
    @Transactional(rollbackFor = Exception.class)
    public ResponseEntity<String> order(@RequestHeader("Idempotency-Key") String key) throws Exception {
        Object answer = scripts.run(key);
        return answer instanceof HttpStatus status
                ? ResponseEntity.status(status).build()
                : ResponseEntity.ok(answer.toString());
    }

    @Idempotent(name = "place", key = "#key", finishAfter = SOON)
    @Transactional
    public String place(String key, String card) throws Exception {
        return scripts.run(key).toString();
    }

    @Idempotent(name = "place-leased", key = "#key", finishAfter = SOON)
    public String placeLeased(String key, String card) throws Exception {
        return scripts.run(key).toString();
    }

    @Idempotent(name = "without-finisher", key = "#key")
    @Transactional
    public String placeWithoutFinisher(String key, String card) throws Exception {
        return scripts.run(key).toString();
    }

    @ExceptionHandler(DuplicateKeyException.class)
    @ResponseStatus(HttpStatus.CONFLICT)
    void duplicate() {}

    /** Spring Boot has such a handler too, if problem details are switched on. */
    @ExceptionHandler
    ProblemDetail problem(ResponseStatusException failure) {
        return failure.getBody();
    }

    @ExceptionHandler({QueryTimeoutException.class, UnsupportedOperationException.class})
    ResponseEntity<String> unavailable() {
        return ResponseEntity.status(HttpStatus.SERVICE_UNAVAILABLE).build();
    }
}
