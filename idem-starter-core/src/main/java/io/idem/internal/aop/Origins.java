package io.idem.internal.aop;

import io.idem.internal.key.Callers;
import io.idem.internal.key.Identities;
import io.idem.internal.key.Origin;
import io.idem.internal.key.RequestFacts;
import io.idem.internal.key.Sender;
import io.idem.internal.reactive.Trail;
import io.idem.internal.store.ChosenStores;
import io.idem.internal.watch.Chains;
import java.security.Principal;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.context.SecurityContextImpl;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/** Finds out who has subscribed to a reactive call: from the subscriber's context, or else from its thread. */
public final class Origins implements DisposableBean {

    private static final boolean SECURITY = ClassUtils.isPresent(
            "org.springframework.security.core.context.ReactiveSecurityContextHolder", Origins.class.getClassLoader());

    /** What the resolvers are being asked about on this thread. */
    private record Asking(ContextView context, @Nullable RequestFacts request) {}

    private static final ThreadLocal<@Nullable Asking> ASKING = new ThreadLocal<>();

    /**
     * A subscription.
     *
     * @param origin fails as the application's resolvers have
     * @param servletThread the thread of the Spring MVC request that it belongs to, if it does
     */
    public record Arrival(
            Mono<Origin> origin,
            @Nullable ReactiveRequest webRequest,
            HttpCall.@Nullable Surrounding surrounding,
            @Nullable Thread servletThread) {

        /** On its request's own thread a call starts at once, so that its method finds that thread's state as it would without idem. */
        public boolean mayBlock() {
            return Thread.currentThread() == servletThread;
        }

        /** Calls that the work makes on other threads inherit the origin. */
        public <T> Mono<T> within(Mono<T> work) {
            return origin.flatMap(known -> work.contextWrite(
                    context -> context.put(Origin.class, known).put(Arrival.class, this)));
        }
    }

    private final Callers callers;
    private final Identities identities;
    private final ChosenStores stores;
    private final Optional<HttpCall.Source> servlets;

    public Origins(Callers callers, Identities identities, ChosenStores stores, Optional<HttpCall.Source> servlets) {
        this.callers = callers;
        this.identities = identities;
        this.stores = stores;
        this.servlets = servlets;
    }

    public static ContextView currentContext() {
        Asking asking = ASKING.get();
        return asking == null ? Context.empty() : asking.context();
    }

    /** The WebFlux request that is being asked about on this thread. */
    public static @Nullable RequestFacts currentRequest() {
        Asking asking = ASKING.get();
        return asking == null ? null : asking.request();
    }

    /** Under Spring MVC, a chain may reach a guarded method on any thread. So the request goes into its context at its start. */
    public void followServletRequests() {
        Hooks.onLastOperator(
                hookName(),
                publisher -> surrounding() == null || ASKING.get() != null
                        ? publisher
                        : Chains.withContext(
                                publisher,
                                context -> context.hasKey(Arrival.class)
                                        ? context
                                        : context.put(Arrival.class, onThisThread(context, null))));
    }

    /** With {@code needsKey}, it has the request around a service that takes its key from there. */
    public Mono<Arrival> arrival(boolean needsKey) {
        return Mono.deferContextual(context -> {
            ReactiveRequest webRequest = context.getOrDefault(Trail.REQUEST, null);
            Mono<Principal> signedIn = SECURITY ? Security.principal() : Mono.empty();
            if (webRequest == null) {
                return signedIn.singleOptional().map(principal -> onThisThread(context, principal.orElse(null)));
            }
            return signedIn.switchIfEmpty(webRequest.principal())
                    .singleOptional()
                    .flatMap(principal -> {
                        Mono<Origin> origin = ask(context, webRequest, principal.orElse(null), this::read);
                        return needsKey
                                ? webRequest
                                        .surrounding()
                                        .map(request -> new Arrival(origin, webRequest, request, null))
                                : Mono.just(new Arrival(origin, webRequest, null, null));
                    });
        });
    }

    /** A token is bound to the session that its client will send it with. */
    public Mono<Arrival> arrivalForToken() {
        return Mono.deferContextual(context -> context.<ReactiveRequest>getOrEmpty(Trail.REQUEST)
                .map(webRequest -> webRequest
                        .withNextSession()
                        .flatMap(next -> arrival(false).contextWrite(Context.of(Trail.REQUEST, next))))
                .orElseGet(() -> arrival(false)));
    }

    /** Runs the finisher's retry for the origin's caller. */
    static <T> Mono<T> asFinisher(Origin origin, Mono<T> retry) {
        Mono<T> within = finishersArrival(origin).within(retry);
        return SECURITY ? Security.withThreadsUser(within) : within;
    }

    private static Arrival finishersArrival(Origin origin) {
        return new Arrival(Mono.just(origin), null, FinishersRequest.of(origin), null);
    }

    private Arrival onThisThread(ContextView context, @Nullable Principal principal) {
        Origin inherited = context.getOrDefault(Origin.class, Origin.current());
        if (inherited != null && inherited.resent() != null) {
            return finishersArrival(inherited);
        }
        HttpCall.Surrounding request = surrounding();
        Arrival outer = context.getOrDefault(Arrival.class, null);
        if (outer == null || request != null) {
            return new Arrival(
                    ask(context, null, principal, this::read),
                    null,
                    request,
                    request == null ? null : Thread.currentThread());
        }
        return new Arrival(
                outer.origin().flatMap(known -> ask(context, null, principal, () -> readOver(known))),
                null,
                outer.surrounding(),
                null);
    }

    private Origin read() {
        return new Origin(
                callers.sender().detached(),
                identities.tenants().currentTenant(),
                Identities.traceId(),
                stores.pinned(),
                null);
    }

    /** The chain may name another caller or tenant than its start did. Where it names none, it has only changed threads. */
    private Origin readOver(Origin outer) {
        Sender sender = unlessLost(callers::sender);
        String tenant = unlessLost(identities.tenants()::currentTenant);
        return new Origin(
                sender != null && (sender.resolved() != null || sender.principal() != null)
                        ? sender.detached()
                        : outer.sender(),
                tenant != null ? tenant : outer.tenant(),
                outer.traceId(),
                outer.store(),
                null);
    }

    /** A resolver that looks for its request on the thread fails on any other. */
    private static <T> @Nullable T unlessLost(Supplier<@Nullable T> resolver) {
        try {
            return resolver.get();
        } catch (RuntimeException noRequest) {
            return null;
        }
    }

    private HttpCall.@Nullable Surrounding surrounding() {
        return servlets.map(HttpCall.Source::surrounding).orElse(null);
    }

    /** Asks at once. A resolver that reads Spring Security's holder finds the subscriber's user there. */
    private Mono<Origin> ask(
            ContextView context,
            @Nullable ReactiveRequest webRequest,
            @Nullable Principal principal,
            Supplier<Origin> reader) {
        Asking before = ASKING.get();
        Origin outer = Origin.install(null);
        Runnable signOut = SECURITY ? Security.signIn(principal) : () -> {};
        try {
            ASKING.set(new Asking(
                    context,
                    webRequest == null
                            ? null
                            : webRequest.facts(SECURITY && Security.isToken(principal) ? null : principal)));
            return Mono.just(reader.get());
        } catch (RuntimeException e) {
            return Mono.error(e);
        } finally {
            signOut.run();
            Origin.install(outer);
            ASKING.set(before);
        }
    }

    @Override
    public void destroy() {
        Hooks.resetOnLastOperator(hookName());
    }

    private String hookName() {
        return ObjectUtils.identityToString(this);
    }

    /** Apart, so that Spring Security stays optional. */
    private static final class Security {

        static Mono<Principal> principal() {
            return ReactiveSecurityContextHolder.getContext().mapNotNull(SecurityContext::getAuthentication);
        }

        static <T> Mono<T> withThreadsUser(Mono<T> work) {
            Authentication user = SecurityContextHolder.getContext().getAuthentication();
            return user == null ? work : work.contextWrite(ReactiveSecurityContextHolder.withAuthentication(user));
        }

        /** Such a principal is read from the holder, where an anonymous one does not count. */
        static boolean isToken(@Nullable Principal principal) {
            return principal instanceof Authentication;
        }

        /** Returns what undoes it. */
        static Runnable signIn(@Nullable Principal principal) {
            if (!(principal instanceof Authentication user)) {
                return () -> {};
            }
            SecurityContext before = SecurityContextHolder.getContext();
            SecurityContextHolder.setContext(new SecurityContextImpl(user));
            return () -> SecurityContextHolder.setContext(before);
        }
    }
}
