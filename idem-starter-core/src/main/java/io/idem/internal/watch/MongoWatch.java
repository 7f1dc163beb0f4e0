package io.idem.internal.watch;

import com.mongodb.RequestContext;
import com.mongodb.event.CommandFailedEvent;
import com.mongodb.event.CommandListener;
import com.mongodb.event.CommandStartedEvent;
import com.mongodb.event.CommandSucceededEvent;
import io.idem.internal.effect.Effect;
import io.idem.internal.effect.EffectFrame;
import io.idem.internal.rules.Trace;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.bson.BsonDocument;
import org.jspecify.annotations.Nullable;

/** Hears of a MongoDB client's commands. The driver ignores what a listener throws, so this one can stop no write. */
final class MongoWatch implements CommandListener {

    /** @param effect null for a command that leaves nothing */
    private record Sent(
            EffectFrame frame,
            MongoCommand command,
            @Nullable Effect effect) {}

    private final ThreadsFrame frames;
    private final Harmless harmless;
    private final Map<Integer, Sent> byRequestId = new ConcurrentHashMap<>();

    /** For each session, the first write that a guarded call has made in its open transaction. */
    private final Map<String, Effect.Name> uncommitted = new ConcurrentHashMap<>();

    MongoWatch(ThreadsFrame frames, Harmless harmless) {
        this.frames = frames;
        this.harmless = harmless;
    }

    @Override
    public void commandStarted(CommandStartedEvent event) {
        RequestContext context = event.getRequestContext();
        MongoContexts.Origin reactive = context == null ? null : context.getOrDefault(MongoContexts.Origin.class, null);
        EffectFrame frame = reactive == null ? frames.find() : reactive.frame();
        if (frame == null && uncommitted.isEmpty()) {
            return;
        }
        MongoCommand command = MongoCommand.of(event.getCommandName(), event.getCommand());
        Effect.Name write = frame == null || frame.isHarmless() ? null : writeOf(command);
        // Every command of a transaction has this field, and no other command does.
        if (event.getCommand().containsKey("autocommit")) {
            write = inTransaction(event.getCommand(), command, write);
        }
        if (frame == null) {
            return;
        }
        Effect effect = write == null ? null : frame.write(write);
        // An effect that could not be marked is never ended, so its outcome stays unknown.
        boolean followed = effect == null || effect.beginRegardless(reactive == null || reactive.mayBlock());
        byRequestId.put(event.getRequestId(), new Sent(frame, command, followed ? effect : null));
    }

    private Effect.@Nullable Name writeOf(MongoCommand command) {
        if (!command.mayWrite()) {
            return null;
        }
        String collection = command.collection();
        if (collection.isEmpty()) {
            return new Effect.Name("MongoDB's " + command.name(), "");
        }
        return harmless.isTable(collection.toLowerCase(Locale.ROOT))
                ? null
                : new Effect.Name("write to " + collection, "idem.safe-to-repeat.tables=" + collection);
    }

    /** Returns the write that this command makes final, which only a commit does. */
    private Effect.@Nullable Name inTransaction(
            BsonDocument document, MongoCommand command, Effect.@Nullable Name write) {
        String session = String.valueOf(document.get("lsid"));
        if (command.name().equals(MongoCommand.COMMIT)) {
            return uncommitted.remove(session);
        }
        if (command.name().equals(MongoCommand.ABORT) || document.containsKey("startTransaction")) {
            uncommitted.remove(session);
        }
        if (write != null) {
            uncommitted.putIfAbsent(session, write);
        }
        return null;
    }

    @Override
    public void commandSucceeded(CommandSucceededEvent event) {
        Sent sent = byRequestId.remove(event.getRequestId());
        if (sent == null || sent.effect() == null) {
            return;
        }
        Trace trace = sent.command().traceOf(event.getResponse());
        if (trace == Trace.NOTHING && !MongoCommand.hasErrors(event.getResponse())) {
            sent.effect().withdraw();
        } else {
            sent.effect().end(trace);
        }
    }

    /** A write that fails as a whole may have been interrupted halfway, so its outcome stays unknown. */
    @Override
    public void commandFailed(CommandFailedEvent event) {
        Sent sent = byRequestId.remove(event.getRequestId());
        if (sent != null) {
            sent.frame().accountFor(event.getThrowable());
        }
    }
}
