package io.idem.chaos;

/** A path through idem that only a fault opens. A run that has not been there has not tested it. */
enum Milestone {
    COMMIT_FENCED,
    CALL_RECOVERED,
    STEP_RECOVERED,
    STEP_RESUMED,
    CALL_FINISHED,
    CALL_UNDONE;

    boolean isOfOrders() {
        return this == CALL_FINISHED || this == CALL_UNDONE;
    }

    void report() {
        System.out.println(line());
    }

    long countIn(String output) {
        return output.lines().filter(line()::equals).count();
    }

    private String line() {
        return "Reached " + name();
    }
}
