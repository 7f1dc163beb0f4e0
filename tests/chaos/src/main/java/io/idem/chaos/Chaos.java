package io.idem.chaos;

import io.idem.chaos.Checker.Violation;
import io.idem.testservers.DatabaseServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Sends keys in rounds, with one fault in the middle of each round. The seed decides the keys' kinds and the faults. */
public final class Chaos {

    private final Options options;
    private final Site site;
    private final Clients clients;
    private final Random random;
    private final List<History> histories = new ArrayList<>();
    private final List<Fault> deck = new ArrayList<>();
    private final Map<Fault, Integer> faults = new EnumMap<>(Fault.class);

    private Chaos(Options options, Site site, Clients clients) {
        this.options = options;
        this.site = site;
        this.clients = clients;
        this.random = new Random(options.seed());
    }

    public static void main(String[] arguments) throws InterruptedException, IOException {
        Options options;
        try {
            options = Options.parse(arguments);
        } catch (IllegalArgumentException e) {
            System.err.println(e.getMessage());
            System.exit(2);
            return;
        }
        System.exit(run(options).isEmpty() ? 0 : 1);
    }

    static Map<Violation, List<String>> run(Options options) throws InterruptedException, IOException {
        DatabaseServer server = options.mariadb() ? DatabaseServer.startMariadb() : DatabaseServer.startPostgres();
        try (Site site = new Site(server, options);
                Clients clients = new Clients(site.ports)) {
            site.start();
            return new Chaos(options, site, clients).run();
        }
    }

    private Map<Violation, List<String>> run() throws InterruptedException {
        long start = System.nanoTime();
        int rounds = Math.max(1, options.faults());
        for (int round = 1; round <= rounds; round++) {
            List<CompletableFuture<Void>> sent = sendKeysUpTo((int) ((long) options.keys() * round / rounds));
            sent.get(sent.size() / 3).join();
            if (round <= options.faults()) {
                Fault fault = nextFault();
                System.out.println("Fault " + round + " of " + rounds + ": " + fault);
                int node = random.nextInt(site.ports.size());
                if (fault == Fault.FREEZE_APPLICATION && !options.ordersOnly()) {
                    sent.add(sendOneToBeFenced(node));
                }
                site.suffer(fault, node);
                faults.merge(fault, 1, Integer::sum);
            }
            sent.forEach(CompletableFuture::join);
        }
        site.forgetKeys();
        histories.stream()
                .filter(history -> history.kind != Kind.ORDER && (history.isAbandoned() || history.metDoubt()))
                .map(clients::comeBackTo)
                .toList()
                .forEach(CompletableFuture::join);
        site.awaitFinisher(histories.stream()
                .filter(history -> history.kind == Kind.ORDER)
                .map(History::key)
                .collect(Collectors.toSet()));
        return check(Duration.ofNanos(System.nanoTime() - start));
    }

    /** A freeze seldom meets a call between its claim and its commit by chance. */
    private CompletableFuture<Void> sendOneToBeFenced(int node) {
        History history = new History(Kind.RECOVERING, 0);
        histories.add(history);
        CompletableFuture<Void> sent = clients.sendLingering(history, node);
        site.awaitLingering(node, history.key());
        return sent;
    }

    /** One key in four goes to two clients at once, and with each an earlier one is sent again, up to two rounds old. */
    private List<CompletableFuture<Void>> sendKeysUpTo(int total) {
        List<CompletableFuture<Void>> sent = new ArrayList<>();
        List<Kind> kinds = Kind.of(options);
        int reach = 2 * (total - histories.size());
        while (histories.size() < total) {
            History history = new History(kinds.get(random.nextInt(kinds.size())), random.nextInt(Site.ACCOUNTS));
            histories.add(history);
            sent.add(clients.send(history));
            if (random.nextInt(4) == 0) {
                sent.add(clients.send(history));
            }
            sent.add(clients.send(
                    histories.get(histories.size() - 1 - random.nextInt(Math.min(reach, histories.size())))));
        }
        return sent;
    }

    /** Dealt from a shuffled deck, so that a short run meets every fault too. */
    private Fault nextFault() {
        if (deck.isEmpty()) {
            deck.addAll(Fault.on(options.redisAlone()));
            Collections.shuffle(deck, random);
        }
        return deck.remove(0);
    }

    private Map<Violation, List<String>> check(Duration took) {
        Outcome outcome = site.outcome();
        Map<Violation, List<String>> violations = Checker.check(options, histories, outcome);

        System.out.println("Seconds: " + took.toSeconds());
        System.out.println("Keys: " + histories.size());
        System.out.println("Requests: " + clients.requests());
        System.out.println("Faults: " + faults);
        System.out.println("Reached: " + outcome.reached());
        System.out.println(
                "Rows: " + count(history -> !outcome.receiptsOf(history).isEmpty()));
        System.out.println(
                "Charges: " + count(history -> !outcome.chargesOf(history).isEmpty()));
        System.out.println("Keys that their clients have given up: " + count(History::isGivenUp));
        System.out.println("Of those, booked: "
                + count(history ->
                        history.isGivenUp() && !outcome.receiptsOf(history).isEmpty()));
        System.out.println("Refunds: "
                + histories.stream().flatMapToInt(outcome::refundsOf).sum());
        System.out.println("Open calls: " + count(history -> outcome.listed().contains(history.key())));
        System.out.println("Charges that are not booked: "
                + count(history -> !outcome.receiptsOf(history).containsAll(outcome.chargesOf(history))));
        System.out.println("Keys that are listed though their client has had a success: "
                + count(history -> outcome.listed().contains(history.key())
                        && history.answers().stream().anyMatch(History.Answer::isSuccess)));
        System.out.println("Keys in doubt because they were meant to fail: "
                + count(history -> history.metDoubt() && history.isMeantToFail()));
        System.out.println("Other keys in doubt: " + count(history -> history.metDoubt() && !history.isMeantToFail()));
        for (Violation violation : Violation.values()) {
            List<String> lines = violations.getOrDefault(violation, List.of());
            System.out.println(violation + ": " + lines.size());
            lines.stream().limit(3).forEach(line -> System.out.println("  " + line));
        }
        return violations;
    }

    private Map<Kind, Long> count(Predicate<History> which) {
        return histories.stream()
                .filter(which)
                .collect(Collectors.groupingBy(history -> history.kind, TreeMap::new, Collectors.counting()));
    }
}
