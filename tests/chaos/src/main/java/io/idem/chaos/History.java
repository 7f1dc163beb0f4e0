package io.idem.chaos;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One key, and every final answer that clients have had for it. */
final class History {

    final Kind kind;
    final int account;
    private final List<Answer> answers = new ArrayList<>();
    private @Nullable String key;

    History(Kind kind, int account) {
        this.kind = kind;
        this.account = account;
    }

    /** Status 0 says that no response came. */
    record Answer(int status, String body) {

        boolean isSuccess() {
            return status == 200;
        }

        boolean isSoldOut() {
            return status == SoldOut.STATUS;
        }

        boolean isInDoubt() {
            return status == 409 && body.contains("\"outcome-unknown\"");
        }

        boolean asksForRetry() {
            return status == 0
                    || status >= 500
                    || (status == 409 && (body.contains("\"in-flight\"") || body.contains("\"resource-busy\"")));
        }
    }

    /** The first client that asks makes the key. */
    synchronized String key(Supplier<String> maker) {
        if (key == null) {
            key = maker.get();
        }
        return key;
    }

    synchronized String key() {
        return key == null ? "never sent" : key;
    }

    boolean metDoubt() {
        return answers().stream().anyMatch(Answer::isInDoubt);
    }

    /** Whether the application or the gateway leaves this key in doubt, with no fault. */
    boolean isMeantToFail() {
        return (kind == Kind.CHARGING && Charges.failsAfterItsCharge(key())) || isAbandoned();
    }

    /** Whether the gateway fails for this key, and its client then stays away until the gateway has forgotten the key. */
    boolean isAbandoned() {
        return kind == Kind.KEYED && LedgerGateway.failsAfterItsFirstCharge(key());
    }

    /** Whether this key's clients leave after a failure, and never come back. That is so for one order in three. */
    boolean givesUp() {
        return kind == Kind.ORDER && key().hashCode() % 3 == 0;
    }

    /** Whether a client has left after a failure. No client sends the key again. */
    synchronized boolean isGivenUp() {
        return givesUp() && answers.stream().anyMatch(Answer::asksForRetry);
    }

    synchronized void add(Answer answer) {
        answers.add(answer);
    }

    synchronized List<Answer> answers() {
        return List.copyOf(answers);
    }
}
