package io.idem.internal.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class BacklogTest {

    @Test
    void aWriteCountsUntilTheStoreHasTakenIt() {
        Backlog backlog = new Backlog();
        List<Integer> sizesWhileTried = new ArrayList<>();
        backlog.add(
                () -> {
                    sizesWhileTried.add(backlog.size());
                    if (sizesWhileTried.size() == 1) {
                        throw new IllegalStateException("The store is down");
                    }
                    return true;
                },
                0);

        backlog.retry();
        backlog.retry();

        assertThat(sizesWhileTried).containsExactly(1, 1);
        assertThat(backlog.size()).isZero();
    }
}
