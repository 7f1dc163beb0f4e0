package io.idem.internal.endpoint;

import io.idem.internal.codec.Shapes;
import io.idem.internal.journal.KnownCall;
import io.idem.internal.key.Digest;
import io.idem.internal.operator.Action;
import io.idem.internal.operator.Calls;
import io.idem.internal.operator.Changes;
import io.idem.internal.operator.Outlook;
import io.idem.internal.rules.History;
import io.idem.spi.Label;
import io.idem.spi.StoredRecord;
import java.lang.reflect.Type;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A call as the endpoint shows it. It has only texts, numbers and lists, and never a stored result or argument. */
record CallViews(Calls calls, Changes changes) {

    /** What a list shows. */
    Map<String, Object> summary(KnownCall call) {
        return summary(call, calls.stepsOf(call));
    }

    private Map<String, Object> summary(KnownCall call, Map<String, KnownCall> steps) {
        Label label = call.label();
        History history = call.history();
        Map<String, Object> shown = new LinkedHashMap<>();
        shown.put("id", call.id().hex());
        shown.put("operation", label.operation());
        shown.put("key", label.key());
        shown.put("caller", label.caller());
        shown.put("state", call.state(calls.window()).name());
        shown.put("traceId", label.traceId());
        shown.put(
                "createdAt",
                call.both()
                        .map(StoredRecord::createdAt)
                        .min(Instant::compareTo)
                        .orElseThrow()
                        .toString());
        shown.put("endedAt", call.endedAt().toString());
        shown.put("expiresAt", call.shown().expiresAt().toString());
        shown.put("version", versionOf(call, steps.values()));
        shown.put("effects", call.effects());
        shown.put(
                "steps",
                steps.entrySet().stream()
                        .map(step -> step(step.getKey(), step.getValue(), call, history))
                        .toList());
        shown.put(
                "stepKeys",
                call.stepKeys().stream().map(name -> stepKey(name, history)).toList());
        shown.put("next", next(call));
        return shown;
    }

    /** The summary with the call's history, and with what an operator can do next. */
    Map<String, Object> details(KnownCall call) {
        Map<String, KnownCall> steps = calls.stepsOf(call);
        Map<String, Object> shown = summary(call, steps);
        History history = call.history();
        shown.put("isStep", call.isStep());
        shown.put("freedSteps", freedSteps(call, history, steps.keySet()));
        shown.put(
                "history",
                call.isStep()
                        ? List.of()
                        : history.entries().stream().map(CallViews::entry).toList());
        shown.put("omittedEntries", history.omitted());
        shown.put("actions", changes.isRunning(call) ? List.of() : actionsFor(call));
        putType(shown, changes.results().typesOf(call));
        if (call.isStep()) {
            Optional<Calls.CallsStep> owner = calls.callOf(call);
            owner.ifPresent(step -> shown.put("callId", step.call().id().hex()));
            shown.put(
                    "isUndo",
                    owner.flatMap(step -> step.call().undo().keyOfUndo(step.name()))
                            .isPresent());
            owner.map(step -> step.call().history().ofStep(step.name()))
                    .orElse(history)
                    .providerKeys()
                    .values()
                    .forEach(key -> shown.put("providerKey", key));
        }
        return shown;
    }

    /** The steps that were sent under a key, and whose records an operator has freed since the last try. */
    private static List<Map<String, Object>> freedSteps(KnownCall call, History history, Set<String> standing) {
        return call.stepNames().stream()
                .filter(name -> history.providerKeys().containsKey(name)
                        && !standing.contains(name)
                        && !call.undo().isUndoing())
                .map(name -> stepKey(name, history))
                .toList();
    }

    /** Changes whenever a run or an operator has written the call or one of its steps. */
    String versionOf(KnownCall call) {
        return versionOf(call, calls.stepsOf(call).values());
    }

    private static String versionOf(KnownCall call, Collection<KnownCall> steps) {
        Digest digest = new Digest();
        Stream.concat(call.both(), steps.stream().flatMap(KnownCall::both))
                .forEach(record -> digest.add(record.owner() + " " + record.state() + " " + record.leaseUntil()));
        return digest.shortened().hex();
    }

    private Map<String, Object> step(String name, KnownCall step, KnownCall call, History ofCall) {
        Map<String, Object> shown = stepKey(name, ofCall);
        shown.put("isUndo", call.undo().keyOfUndo(name).isPresent());
        shown.put("state", step.state(calls.window()).name());
        shown.put("id", step.id().hex());
        shown.put("createdAt", step.shown().createdAt().toString());
        shown.put("endedAt", step.endedAt().toString());
        shown.put("effects", step.effects());
        putType(shown, changes.results().typeOfStep(ofCall, name));
        return shown;
    }

    private static Map<String, Object> stepKey(String name, History ofCall) {
        Map<String, Object> shown = new LinkedHashMap<>();
        shown.put("name", Label.readable(name));
        String key = ofCall.providerKeys().get(name);
        if (key != null) {
            shown.put("providerKey", key);
        }
        return shown;
    }

    private static void putType(Map<String, Object> shown, List<Type> types) {
        if (!types.isEmpty()) {
            shown.put(
                    "resultType",
                    types.stream()
                            .map(type -> type == Void.class ? "void" : Shapes.describe(type))
                            .distinct()
                            .collect(Collectors.joining(" or ")));
        }
    }

    private Map<String, Object> next(KnownCall call) {
        Outlook outlook = Outlook.of(call, calls);
        Map<String, Object> shown = new LinkedHashMap<>();
        shown.put("code", outlook.name());
        shown.put("text", outlook.text);
        Instant due = call.planned().dueAt();
        if (due != null && (outlook == Outlook.FINISHER_RETRIES || outlook == Outlook.FINISHER_UNDOES)) {
            shown.put("at", due.toString());
        }
        return shown;
    }

    private static Map<String, Object> entry(History.Entry entry) {
        Map<String, Object> shown = new LinkedHashMap<>();
        shown.put("kind", entry.kind().name());
        shown.put("at", entry.at().toString());
        if (entry.kind().isTry()) {
            shown.put("failure", entry.detail());
        } else if (entry.kind() == History.Kind.STEP_SENT_ANEW) {
            shown.put("step", entry.name());
            shown.put("oldProviderKey", entry.detail());
        } else {
            shown.put("operator", entry.name());
            shown.put("reason", entry.detail());
        }
        return shown;
    }

    private static List<String> actionsFor(KnownCall call) {
        return Stream.of(Action.values())
                .filter(action -> action.objectionFor(call) == null)
                .map(Action::word)
                .toList();
    }
}
