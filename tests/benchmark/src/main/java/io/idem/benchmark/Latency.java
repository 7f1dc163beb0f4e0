package io.idem.benchmark;

import java.io.IOException;
import java.util.List;

/** How long a first call takes when its stores are a millisecond away. All get the same load, which is half of what the slowest can take. */
record Latency(Lab lab, Options options, Report report) {

    void run() throws IOException, InterruptedException {
        for (Contest contest : options.contests()) {
            List<Contest.Entrant> entrants = contest.entrants(lab, false, true);
            double slowest = Double.MAX_VALUE;
            for (Contest.Entrant entrant : entrants) {
                // The first run opens the pool's connections.
                Sample.ofFirstCalls(entrant.app(), entrant.path(), 1);
                slowest = Math.min(
                        slowest,
                        Sample.ofFirstCalls(entrant.app(), entrant.path(), 1)
                                .load()
                                .perSecond());
            }
            int rate = (int) slowest / 2;
            Variant[] variants = entrants.stream()
                    .map(entrant -> new Variant(
                            entrant.name(),
                            seconds -> Sample.ofFirstCalls(entrant.app(), entrant.path(), seconds, rate)))
                    .toArray(Variant[]::new);
            String title = "A millisecond to the store, " + contest.name();
            Variant.measure(title, options, variants);

            report.table(
                    title + ", at " + rate + " calls a second",
                    "Variant",
                    "Calls a second",
                    "Median, ms",
                    "p99, ms",
                    "Share");
            for (Variant variant : variants) {
                report.row(
                        variant.name,
                        variant.median(sample -> sample.load().perSecond()),
                        variant.median(sample -> sample.load().medianMillis()),
                        variant.median(sample -> sample.load().p99Millis()),
                        variants[0].ratioTo(variant, sample -> sample.load().medianMillis()));
            }
            report.atLeast(
                    title + ": share by the median time",
                    0.95,
                    variants[0].ratioTo(variants[1], sample -> sample.load().medianMillis()));
        }
    }
}
