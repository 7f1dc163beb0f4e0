package io.idem.jdbc;

import io.idem.IdempotencySetupException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Follows a {@link Router} to this thread's database. A target may route again, as from a tenant to its replica. */
final class Routing {

    private static final String DEFAULT = "/(default)";

    /** @param configured whether a router listed it, so that it is gone once none does */
    private record Use(String name, boolean configured) {}

    private final DataSource application;

    /** Where the dialect is found and the token secret kept: the same database on every node. */
    final DataSource home;

    /** Weak, because a router that makes its targets on demand drops them without a word. */
    private final Map<DataSource, Use> used = Collections.synchronizedMap(new WeakHashMap<>());

    /** The names of listed databases, kept because finding one takes a walk over all the routers' targets. */
    private final Map<DataSource, Optional<String>> listed = Collections.synchronizedMap(new WeakHashMap<>());

    private Routing(DataSource application) {
        this.application = application;
        this.home = asWriter(() -> homeOf(application));
    }

    /** Call it at start-up, when the thread works for no tenant. */
    static @Nullable Routing behind(DataSource dataSource) {
        return Router.of(dataSource) == null ? null : new Routing(dataSource);
    }

    /** @throws IllegalStateException if this thread is routed nowhere */
    DataSource current() {
        return asWriter(() -> follow(application));
    }

    /** The databases that the routers have now, replicas too. */
    Stream<DataSource> databases() {
        return leavesOf(application).distinct();
    }

    /** The databases that this node has used, and that their routers have not dropped since. */
    List<DataSource> inUse() {
        Set<DataSource> configured = databases().collect(Collectors.toSet());
        synchronized (used) {
            used.entrySet().removeIf(each -> each.getValue().configured() && !configured.contains(each.getKey()));
            return List.copyOf(used.keySet());
        }
    }

    /**
     * The databases that the routers list or this node has used, with their names. This does not count as a use, because
     * the purge visits the databases in use, and a listed one may be a replica.
     */
    Map<DataSource, String> listedOrUsed() {
        Map<DataSource, String> names = new HashMap<>();
        databases()
                .forEach(database -> listed.computeIfAbsent(database, this::listedNameOf)
                        .ifPresent(name -> names.put(database, name)));
        inUse().forEach(database -> names.put(database, nameOf(database)));
        return names;
    }

    /**
     * Names {@link #home} or this thread's database. No two have one name, which keeps their answers apart in Redis.
     * Every node gives the same name, so that they share those answers.
     */
    String nameOf(DataSource database) {
        return used.computeIfAbsent(database, this::firstUseOf).name();
    }

    private Use firstUseOf(DataSource database) {
        return listedNameOf(database)
                .map(path -> new Use(path, true))
                .orElseGet(() -> new Use(database == home ? "" : asWriter(() -> keysFrom(application)), false));
    }

    private Optional<String> listedNameOf(DataSource database) {
        // By its key where it has one: the default, and home, may be another database in the next release.
        return pathsTo(database, application)
                .min(Comparator.comparing((String path) -> path.contains(DEFAULT))
                        .thenComparing(path -> path));
    }

    /** Routers that split reads from writes go by these flags, and no decision may rest on a replica. */
    static <T> T asWriter(Supplier<T> lookUp) {
        boolean readOnly = TransactionSynchronizationManager.isCurrentTransactionReadOnly();
        boolean active = TransactionSynchronizationManager.isActualTransactionActive();
        TransactionSynchronizationManager.setCurrentTransactionReadOnly(false);
        TransactionSynchronizationManager.setActualTransactionActive(true);
        try {
            return lookUp.get();
        } finally {
            TransactionSynchronizationManager.setCurrentTransactionReadOnly(readOnly);
            TransactionSynchronizationManager.setActualTransactionActive(active);
        }
    }

    private static DataSource follow(DataSource source) {
        Router router = Router.of(source);
        return router == null ? source : follow(router.current());
    }

    private static DataSource homeOf(DataSource source) {
        Router router = Router.of(source);
        if (router == null) {
            return source;
        }
        DataSource target;
        try {
            target = router.current();
        } catch (RuntimeException noTenant) {
            target = router.targets().entrySet().stream()
                    .min(Comparator.comparing(entry -> entry.getKey().toString()))
                    .map(Map.Entry::getValue)
                    .orElseGet(router::fallback);
            if (target == null) {
                throw new IdempotencySetupException(
                        "The routing DataSource has no database at start-up: " + noTenant.getMessage(),
                        "Give it a default target, where idem finds the SQL dialect.",
                        noTenant);
            }
        }
        return homeOf(target);
    }

    private static Stream<DataSource> leavesOf(DataSource source) {
        Router router = Router.of(source);
        return router == null
                ? Stream.of(source)
                : Stream.concat(Stream.ofNullable(router.fallback()), router.targets().values().stream())
                        .flatMap(Routing::leavesOf);
    }

    /** Several keys may lead to one database, and then share its records. */
    static Stream<String> pathsTo(DataSource database, @Nullable DataSource source) {
        Router router = Router.of(source);
        if (router == null) {
            return source == database ? Stream.of("") : Stream.empty();
        }
        return Stream.concat(
                router.targets().entrySet().stream()
                        .flatMap(entry -> pathsTo(database, entry.getValue()).map(step(entry.getKey())::concat)),
                pathsTo(database, router.fallback()).map(DEFAULT::concat));
    }

    /** For a router that makes its targets on demand. Where it has no key either, the name is this node's alone. */
    private static String keysFrom(DataSource source) {
        Router router = Router.of(source);
        return router == null
                ? ""
                : step(Objects.requireNonNullElseGet(router.currentKey(), UUID::randomUUID))
                        + keysFrom(router.current());
    }

    private static String step(Object key) {
        return "/" + URLEncoder.encode(key.toString(), StandardCharsets.UTF_8);
    }
}
