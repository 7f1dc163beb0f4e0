package io.idem.autoconfigure;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * Settings under {@code idem}. Durations are text, so that they can be {@code forever} and must have a unit.
 *
 * @param enabled Whether calls are guarded. When false, every call just runs.
 * @param namespace Keeps applications that share a store apart. Defaults to spring.application.name. Changing it makes
 *     all earlier keys new again.
 * @param header Header that carries a client's key or token.
 * @param retention How long a result is replayed, from completion, such as 7d or forever.
 * @param unless Expression over #result that says a handler has failed, such as #result.code == 500. The default for
 *     every guarded handler. A result that lacks the property is no failure.
 * @param contentWindow How long the same content from the same caller counts as a repeat.
 * @param lease How long a call may be silent before it is in doubt. It is renewed every third of this.
 * @param lockWait How long a call waits for its resource lock.
 * @param unattendedTime How long a reactive call goes on after its caller has left, or under the finisher. It is then cancelled, and in doubt.
 * @param maxResultSize Largest result that is kept for replays.
 * @param operations Settings by operation name, which win over the annotation.
 */
@ConfigurationProperties("idem")
public record IdemProperties(
        @DefaultValue("true") boolean enabled,
        @Nullable String namespace,
        @DefaultValue("Idempotency-Key") String header,
        @DefaultValue Caller caller,
        @DefaultValue Tenant tenant,
        @DefaultValue Encryption encryption,
        @DefaultValue Messaging messaging,
        @DefaultValue("7d") String retention,
        @Nullable String unless,
        @DefaultValue("10s") String contentWindow,
        @DefaultValue("10s") String lease,
        @DefaultValue("3s") String lockWait,
        @DefaultValue("5m") String unattendedTime,
        @DefaultValue("1MB") DataSize maxResultSize,
        @DefaultValue Http http,
        @DefaultValue Token token,
        @DefaultValue SafeToRepeat safeToRepeat,
        @DefaultValue Steps steps,
        @DefaultValue Finish finish,
        @DefaultValue Operator operator,
        @DefaultValue Map<String, Operation> operations,
        @DefaultValue Memory memory) {

    /**
     * Who is calling.
     *
     * @param header Header that names the caller, such as an API key or one that a trusted gateway sets. Its value is
     *     stored only as a digest.
     */
    public record Caller(@Nullable String header) {}

    /**
     * Who the call is for.
     *
     * @param header Header that names the tenant. Two tenants share no key, token or lock. Its value is stored.
     */
    public record Tenant(@Nullable String header) {}

    /**
     * Stored results.
     *
     * @param keys AES keys of 16, 24 or 32 bytes, in Base64. The first encrypts, and each is tried for decrypting.
     */
    public record Encryption(@DefaultValue List<String> keys) {

        @Override
        public String toString() {
            return keys.size() + " keys";
        }
    }

    /**
     * Listeners of RabbitMQ and Kafka.
     *
     * @param enabled Whether containers hold a refused message. By default they do where a bean is guarded, or is given
     *     the Idempotency bean.
     */
    public record Messaging(@Nullable Boolean enabled) {}

    /**
     * Guarded handlers.
     *
     * @param maxRequestSize Largest request body. Multipart requests have Spring's own limits.
     * @param maxSpillSize Most that all of a node's guarded requests and responses may hold in temporary files.
     * @param rules Rules that guard the handlers they match as if those had the annotation. The first match counts.
     */
    public record Http(
            @DefaultValue("10MB") DataSize maxRequestSize,
            @DefaultValue("1GB") DataSize maxSpillSize,
            @DefaultValue List<Rule> rules) {}

    /**
     * A path rule.
     *
     * @param paths Path patterns, such as /api/**.
     * @param exclude Path patterns that the rule leaves out, such as /api/login.
     * @param methods HTTP methods.
     * @param header Header that carries the key. Defaults to idem.header.
     * @param required Whether a request without a key is refused.
     * @param retention How long a result is replayed. Defaults to idem.retention.
     * @param unless Expression over #result that says a handler has failed. Defaults to idem.unless.
     */
    public record Rule(
            @DefaultValue List<String> paths,
            @DefaultValue List<String> exclude,
            @DefaultValue({"POST", "PATCH"}) List<String> methods,
            @Nullable String header,
            @DefaultValue("false") boolean required,
            @Nullable String retention,
            @Nullable String unless) {}

    /**
     * One-time tokens.
     *
     * @param ttl How long an unused token is good.
     * @param path Where tokens are issued; the operation's name is appended.
     * @param bindAddress Whether a token is good only from the address that it was issued to.
     * @param maxPerMinute Tokens a minute for each caller, or each address if unidentified, on each node.
     */
    public record Token(
            @DefaultValue("10m") String ttl,
            @DefaultValue("/idem/tokens") String path,
            @DefaultValue("false") boolean bindAddress,
            @DefaultValue("1200") int maxPerMinute) {}

    /**
     * What a failed call may have done, and still be retried.
     *
     * @param urls Hosts and paths, such as search.example/query or /audit/*, to which a request does no harm when it is
     *     sent again.
     * @param tables Tables and functions, such as audit_*, to which a write does no harm when it is made again.
     */
    public record SafeToRepeat(
            @DefaultValue List<String> urls, @DefaultValue List<String> tables) {}

    /**
     * The steps of a call.
     *
     * @param rerunWindow How long after a step's first try RERUN still trusts the other service to remember the step's
     *     key.
     */
    public record Steps(@DefaultValue("23h") String rerunWindow) {}

    /**
     * The finisher, which retries the open calls of methods with finishAfter.
     *
     * @param enabled Whether this node runs the finisher. When false, the node still stores what other nodes need.
     * @param giveUpAfter How long the finisher keeps retrying a call before it leaves the call to an operator.
     * @param concurrency Most calls that the finisher runs at once on each node.
     * @param maxPerSecond Most calls that the finisher starts in a second on each node.
     */
    public record Finish(
            @DefaultValue("true") boolean enabled,
            @DefaultValue("1d") String giveUpAfter,
            @DefaultValue("4") int concurrency,
            @DefaultValue("20") int maxPerSecond) {}

    /**
     * Who may use the actuator endpoint and the console.
     *
     * @param role Role that a signed-in user needs to read or change records over HTTP. It may also be a whole authority,
     *     such as SCOPE_operate.
     */
    public record Operator(@DefaultValue("IDEM_OPERATOR") String role) {}

    /**
     * One operation.
     *
     * @param retention How long a result is replayed.
     * @param waitFor How long a repeat waits for the running call's answer.
     * @param tokenTtl How long an unused token is good.
     */
    public record Operation(
            @Nullable String retention,
            @Nullable String waitFor,
            @Nullable String tokenTtl) {}

    /**
     * The store for tests.
     *
     * @param enabled Whether to keep records in memory, in place of the table and Redis. For tests only.
     */
    public record Memory(@DefaultValue("false") boolean enabled) {}
}
