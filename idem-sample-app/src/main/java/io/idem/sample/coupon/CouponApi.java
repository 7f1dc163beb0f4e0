package io.idem.sample.coupon;

import io.idem.Idempotent;
import io.idem.KeyScope;
import io.idem.sample.web.Refusal;
import java.security.Principal;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class CouponApi {

    record Coupon(String campaign, String code) {}

    private static final Set<String> CAMPAIGNS = Set.of("welcome", "spring");

    private final JdbcClient db;

    CouponApi(JdbcClient db) {
        this.db = db;
    }

    /** The client sends no key. The campaign is the key, and each caller has keys of its own. */
    @PostMapping("/api/coupons/{campaign}")
    @Idempotent(
            name = "claim-coupon",
            key = "#campaign",
            scope = KeyScope.CALLER,
            fingerprint = "#campaign",
            retention = "forever")
    @Transactional
    Coupon claim(@PathVariable String campaign, Principal buyer) {
        if (!CAMPAIGNS.contains(campaign)) {
            throw Refusal.notFound("campaign '" + campaign + "'");
        }
        Coupon coupon = new Coupon(campaign, UUID.randomUUID().toString());
        db.sql("INSERT INTO coupon (buyer, campaign, code) VALUES (?, ?, ?)")
                .params(buyer.getName(), campaign, coupon.code())
                .update();
        return coupon;
    }

    @GetMapping("/api/coupons")
    List<Coupon> list(Principal buyer) {
        return db.sql("SELECT * FROM coupon WHERE buyer = ? ORDER BY campaign")
                .param(buyer.getName())
                .query(Coupon.class)
                .list();
    }
}
