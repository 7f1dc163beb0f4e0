package io.idem.tests.finishing;

import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ResponseStatus;

/** The failure for which the tests' steps are undone. It is checked, so Spring by itself would commit. */
@ResponseStatus(HttpStatus.GONE)
class SoldOut extends Exception {

    private static final long serialVersionUID = 1;
}
