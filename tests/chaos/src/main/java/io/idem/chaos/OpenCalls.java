package io.idem.chaos;

import io.idem.IdempotencyEvent;
import io.idem.IdempotencyRecord;
import io.idem.IdempotencyRecords;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.springframework.context.event.EventListener;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Shows the checker what an operator would see. */
@RestController
record OpenCalls(IdempotencyRecords records) {

    @EventListener
    void report(IdempotencyEvent event) {
        if (event instanceof IdempotencyEvent.Finished) {
            Milestone.CALL_FINISHED.report();
        } else if (event instanceof IdempotencyEvent.Undone) {
            Milestone.CALL_UNDONE.report();
        }
    }

    /** Their keys, one on each line. It is a future so that the same handler serves WebFlux. */
    @GetMapping("/open-calls")
    CompletableFuture<String> keys() {
        return CompletableFuture.supplyAsync(() -> records.listInDoubt(Integer.MAX_VALUE).stream()
                .map(IdempotencyRecord::key)
                .collect(Collectors.joining("\n", "", "\n")));
    }
}
