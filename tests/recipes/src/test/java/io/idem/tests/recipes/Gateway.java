package io.idem.tests.recipes;

// docs:payment-gateway
import com.stripe.StripeClient;
import com.stripe.exception.StripeException;
import com.stripe.model.PaymentIntent;
import com.stripe.net.RequestOptions;
import com.stripe.param.PaymentIntentCreateParams;
import com.stripe.param.PaymentIntentSearchParams;
import com.stripe.param.RefundCreateParams;
import java.util.Optional;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

@Component
class Gateway {

    // idem stores a step's result, so this is a record of your own and not Stripe's class.
    record Charge(String id, long cents) {}

    private final StripeClient stripe;

    Gateway(@Value("${stripe.key}") String key, @Value("${stripe.url}") String url) {
        this.stripe = StripeClient.builder().setApiKey(key).setApiBase(url).build();
    }

    Charge charge(String key, String card, long cents, String description) throws StripeException {
        PaymentIntentCreateParams request = PaymentIntentCreateParams.builder()
                .setAmount(cents)
                .setCurrency("eur")
                .setDescription(description)
                .addPaymentMethodType("card")
                .setPaymentMethod(card)
                .setConfirm(true)
                .setErrorOnRequiresAction(true)
                .putMetadata("step", key) // so that find can look the charge up
                .build();
        return chargeOf(stripe.v1().paymentIntents().create(request, once(key)));
    }

    Optional<Charge> find(String key) {
        PaymentIntentSearchParams search = PaymentIntentSearchParams.builder()
                .setQuery("status:'succeeded' AND metadata['step']:'" + key + "'")
                .build();
        try {
            return stripe.v1().paymentIntents().search(search).getData().stream()
                    .findFirst()
                    .map(Gateway::chargeOf);
        } catch (StripeException e) {
            throw new IllegalStateException("Stripe cannot say whether it has charged", e);
        }
    }

    void refund(String key, Charge charge) throws StripeException {
        RefundCreateParams request =
                RefundCreateParams.builder().setPaymentIntent(charge.id()).build();
        stripe.v1().refunds().create(request, once(key));
    }

    private static RequestOptions once(String key) {
        return RequestOptions.builder().setIdempotencyKey(key).build();
    }

    private static Charge chargeOf(PaymentIntent intent) {
        return new Charge(intent.getId(), intent.getAmount());
    }
}
// docs:end
