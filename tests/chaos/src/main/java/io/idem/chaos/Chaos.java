package io.idem.chaos;

import io.idem.chaos.Checker.Violation;
import io.idem.chaos.History.Answer;
import io.idem.chaos.Site.Fault;
import io.idem.testservers.DatabaseServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

/** Sends keys in rounds, with one fault in the middle of each round. The seed decides the keys' kinds and the faults. */
public final class Chaos {

    private static final List<Kind> KINDS = List.of(Kind.values());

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

    public static void main(String[] arguments) throws InterruptedException {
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

    static Map<Violation, List<String>> run(Options options) throws InterruptedException {
        DatabaseServer server = options.mariadb() ? DatabaseServer.startMariadb() : DatabaseServer.startPostgres();
        try (Site site = new Site(server, options.properties());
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
                site.suffer(fault, random.nextInt(site.ports.size()));
                faults.merge(fault, 1, Integer::sum);
            }
            sent.forEach(CompletableFuture::join);
        }
        return check(Duration.ofNanos(System.nanoTime() - start));
    }

    /** One key in four goes to two clients at once, and with each an earlier one is sent again, up to two rounds old. */
    private List<CompletableFuture<Void>> sendKeysUpTo(int total) {
        List<CompletableFuture<Void>> sent = new ArrayList<>();
        int reach = 2 * (total - histories.size());
        while (histories.size() < total) {
            History history = new History(KINDS.get(random.nextInt(KINDS.size())), random.nextInt(Site.ACCOUNTS));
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
            deck.addAll(List.of(Fault.values()));
            Collections.shuffle(deck, random);
        }
        return deck.remove(0);
    }

    private Map<Violation, List<String>> check(Duration took) {
        Map<String, List<String>> receipts = new HashMap<>();
        site.jdbc.query("SELECT name, receipt FROM payment", row -> {
            receipts.computeIfAbsent(row.getString(1), key -> new ArrayList<>()).add(row.getString(2));
        });
        List<Integer> balances = site.jdbc.queryForList("SELECT balance FROM account ORDER BY id", Integer.class);
        Map<Violation, List<String>> violations = Checker.check(histories, receipts, balances);

        System.out.println("Seconds: " + took.toSeconds());
        System.out.println("Keys: " + histories.size());
        System.out.println("Requests: " + clients.requests());
        System.out.println("Faults: " + faults);
        System.out.println(
                "Rows: " + receipts.values().stream().mapToInt(List::size).sum());
        System.out.println("Keys without a success: "
                + histories.stream()
                        .filter(history -> history.answers().stream().noneMatch(Answer::isSuccess))
                        .count());
        for (Violation violation : Violation.values()) {
            List<String> lines = violations.getOrDefault(violation, List.of());
            System.out.println(violation + ": " + lines.size());
            lines.stream().limit(3).forEach(line -> System.out.println("  " + line));
        }
        return violations;
    }
}
