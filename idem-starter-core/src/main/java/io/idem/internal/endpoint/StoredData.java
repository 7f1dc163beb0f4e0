package io.idem.internal.endpoint;

import io.idem.internal.codec.Encryption;
import io.idem.internal.codec.StoredValues;
import io.idem.internal.finish.Invocation;
import io.idem.internal.http.StoredResponse;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.journal.StepResult;
import io.idem.internal.observation.Reporter;
import io.idem.internal.operator.Calls;
import io.idem.internal.rules.FinishPlan;
import io.idem.internal.rules.Note;
import io.idem.spi.Bytes;
import io.idem.spi.Label;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A call's stored arguments and results, as text. They may be personal data, so each look at them is logged. */
record StoredData(Calls calls, Encryption encryption, Reporter reporter) {

    private static final int MOST_CHARACTERS = 100_000;
    private static final String NO_KEY = "(encrypted, and none of this node's keys opens it)";

    Map<String, Object> show(KnownCall call, String operator) {
        Map<String, Object> shown = new LinkedHashMap<>();
        FinishPlan plan =
                call.planned().isDone() ? null : Note.of(call.planned()).plan();
        if (plan != null) {
            shown.put("arguments", argumentsIn(call.id(), plan));
        }
        resultOf(call).ifPresent(result -> shown.put("result", result));
        Map<String, String> steps = new LinkedHashMap<>();
        calls.stepsOf(call)
                .forEach((name, step) -> resultOf(step).ifPresent(result -> steps.put(Label.readable(name), result)));
        shown.put("steps", steps);
        reporter.storedDataShown(call.id().hex(), operator);
        return shown;
    }

    private List<String> argumentsIn(Bytes id, FinishPlan plan) {
        Bytes opened = encryption.of(id).open(plan.invocation());
        Invocation invocation = opened == null ? null : Invocation.from(opened);
        return invocation == null
                ? List.of(NO_KEY)
                : invocation.arguments().stream().map(StoredData::textOf).toList();
    }

    private Optional<String> resultOf(KnownCall call) {
        Bytes stored = call.isStep()
                ? StepResult.of(call.shown()).value()
                : call.shown().result();
        if (stored == null) {
            return Optional.empty();
        }
        Bytes opened = encryption.of(call.id()).open(stored);
        return Optional.of(opened == null ? NO_KEY : textOf(opened));
    }

    private static String textOf(Bytes result) {
        String value = StoredValues.textOf(result);
        String text = value != null ? value : StoredResponse.textOf(result);
        return text.length() <= MOST_CHARACTERS ? text : text.substring(0, MOST_CHARACTERS) + "… (cut short)";
    }
}
