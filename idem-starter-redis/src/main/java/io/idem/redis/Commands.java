package io.idem.redis;

import io.idem.internal.config.Occasionally;
import io.idem.spi.StoreException;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs scripts under idem's own time-out, which leaves the application's other uses of Redis alone. */
final class Commands {

    private static final Logger log = LoggerFactory.getLogger(Commands.class);

    final Connector connector;
    private final Replication replication;
    private final Occasionally refusalLog = new Occasionally();

    Commands(Connector connector, Replication replication) {
        this.connector = connector;
        this.replication = replication;
    }

    List<Object> eval(Script script, byte[] key, byte[]... arguments) {
        return eval(script, new byte[][] {key}, arguments);
    }

    List<Object> eval(Script script, byte[][] keys, byte[][] arguments) {
        Link.Call call = new Link.Call(script, true, keys, arguments);
        return send(link -> {
            // Not before there is a link, since a new one may need more.
            int replicas = script.writes() ? replication.replicasFor(call.key()) : 0;
            Link.Reply reply = evalOn(link, call, replicas);
            if (reply.confirmed() < replicas && script.hasWritten(reply.values())) {
                throw StoreException.unanswered(
                        "No replica has confirmed idem's write", new TimeoutException("WAIT " + replicas));
            }
            return reply.values();
        });
    }

    /** Waits for the reply only with a client that cannot do otherwise. */
    void evalAndForget(Script script, byte[] key, byte[]... arguments) {
        Link.Call call = new Link.Call(script, true, new byte[][] {key}, arguments);
        if (!send(link -> link.sendWithoutWaiting(call))) {
            eval(script, key, arguments);
        }
    }

    private static Link.Reply evalOn(Link link, Link.Call call, int replicas) {
        try {
            return link.eval(call, replicas);
        } catch (StoreException e) {
            if (!Replies.isRefusal(e, "NOSCRIPT")) {
                throw e;
            }
            // After a restart, a failover or SCRIPT FLUSH. This also caches the script again.
            return link.eval(call.withText(), replicas);
        }
    }

    <T> T send(Function<Link, T> command) {
        Link link = connector.link();
        try {
            return command.apply(link);
        } catch (RuntimeException e) {
            StoreException failure = Replies.failure(e);
            if (needsNewConnection(failure)) {
                connector.drop(link, failure);
            } else if (Replies.refusalIn(failure) != null && refusalLog.isDue()) {
                log.warn(failure.getMessage());
            }
            throw failure;
        }
    }

    /** A master that has become a replica still answers, but only a new connection finds its successor. */
    private static boolean needsNewConnection(StoreException e) {
        return (Replies.refusalIn(e) != null && !e.mayHaveApplied())
                ? Replies.isRefusal(e, "READONLY|CLUSTERDOWN|MASTERDOWN")
                : !(e.getCause() instanceof InterruptedException);
    }
}
