package io.idem.tests.reactive;

import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.server.ResponseStatusException;

/** The exception handlers that most applications have. */
@RestControllerAdvice
class Advice {

    @ExceptionHandler(Script.OutOfStock.class)
    ResponseEntity<String> outOfStock() {
        return ResponseEntity.status(HttpStatus.GONE).body("Out of stock at " + System.nanoTime());
    }

    @ExceptionHandler(ResponseStatusException.class)
    void passOn(ResponseStatusException status) {
        throw status;
    }

    @ExceptionHandler(Exception.class)
    ResponseEntity<String> anything(Exception failure) {
        return ResponseEntity.internalServerError().body(failure.toString());
    }
}
