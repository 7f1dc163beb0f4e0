package io.idem.test;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.spi.Claim;
import io.idem.spi.ClaimResult;
import io.idem.spi.TokenStore;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** What a {@link TokenStore} must do. */
public interface TokenContract {

    /** The store under test. */
    TokenStore store();

    @Test
    default void aClaimThatNeedsATokenWinsOnlyWithOne() {
        Claim claim = Claims.needingToken();
        assertThat(store().claim(claim)).isEqualTo(ClaimResult.NO_TOKEN);

        store().putToken(claim.id(), Claims.LONG);

        assertThat(store().find(claim.id())).isEmpty();
        assertThat(Claims.together(8, () -> store().claim(Claims.rival(claim))))
                .filteredOn(ClaimResult.Won.class::isInstance)
                .hasSize(1);
        assertThat(store().claim(claim)).isInstanceOf(ClaimResult.Found.class);
    }

    @Test
    default void aReleasePutsTheTokenBack() {
        Claim claim = Claims.needingToken();
        store().putToken(claim.id(), Claims.LONG);
        store().claim(claim);

        store().release(claim.id(), claim.owner());

        assertThat(store().claim(Claims.rival(claim))).isInstanceOf(ClaimResult.Won.class);
    }

    @Test
    default void aTokenExpires() throws InterruptedException {
        Claim claim = Claims.needingToken();
        store().putToken(claim.id(), Duration.ofMillis(1));
        Thread.sleep(20);

        assertThat(store().claim(claim)).isEqualTo(ClaimResult.NO_TOKEN);
    }
}
