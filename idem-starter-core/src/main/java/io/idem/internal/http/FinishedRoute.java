package io.idem.internal.http;

import io.idem.internal.aop.FinishAfter;
import io.idem.internal.aop.Guard;
import io.idem.internal.aop.SharedUnless;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.work.Results;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.web.method.HandlerMethod;

/** One route of a handler with {@code finishAfter}. */
record FinishedRoute(
        HandlerMethod handler, Guard guard, @Nullable SharedUnless unless) implements FinishAfter.HandlerRoute {

    @Override
    public Results resultsWithoutRequest(String operation, StoredValues values, ApplicationContext context) {
        return new ResultsWithoutRequest(new HandlerValues(values, operation, handler, guard.signature), context);
    }
}
