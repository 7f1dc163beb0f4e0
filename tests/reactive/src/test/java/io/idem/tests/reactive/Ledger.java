package io.idem.tests.reactive;

/** What the provider and the database have of one of the {@link Till}'s purchases. */
record Ledger(int charges, int reservations, int releases, int refunds, int bookings) {

    static final Ledger EMPTY = new Ledger(0, 0, 0, 0, 0);
    static final Ledger PAID_ONLY = new Ledger(1, 1, 0, 0, 0);
    static final Ledger BOOKED = new Ledger(1, 1, 0, 0, 1);
    static final Ledger REFUNDED = new Ledger(1, 1, 1, 1, 0);

    static Ledger of(Site site, String id) {
        return of(site, id, site.rows(id));
    }

    static Ledger of(Site site, String id, int bookings) {
        return new Ledger(
                site.gateway.charges("CHARGE-" + id),
                site.gateway.charges("RESERVE-" + id),
                site.gateway.charges("RELEASE-" + id),
                site.gateway.charges("REFUND-" + id),
                bookings);
    }
}
