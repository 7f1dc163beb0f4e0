package io.idem.internal.delivery;

import static io.idem.internal.reflection.PrivateMember.FEIGN_APACHE_CLIENT;
import static io.idem.internal.reflection.PrivateMember.FEIGN_BALANCER_CLIENT;
import static io.idem.internal.reflection.PrivateMember.FEIGN_OKHTTP_CLIENT;
import static io.idem.internal.reflection.PrivateMember.FEIGN_RETRYING_BALANCER_CLIENT;

import feign.Client;
import feign.Response;
import io.idem.internal.reflection.PrivateMember;
import io.idem.internal.rules.Trace;
import io.idem.internal.rules.TypeNames;
import java.io.IOException;

/** Finds the HTTP library behind a Feign client. */
public final class FeignClients {

    private FeignClients() {}

    /** Returns a client for one request. */
    public static Client sendingOnce(Client client, Delivery delivery) {
        return delivery.through(client, () -> prepare(client, delivery));
    }

    private static Client prepare(Client client, Delivery delivery) {
        if (TypeNames.isA(client, FEIGN_BALANCER_CLIENT.className())) {
            return prepareBalancer(client, FEIGN_BALANCER_CLIENT, delivery);
        }
        if (TypeNames.isA(client, FEIGN_RETRYING_BALANCER_CLIENT.className())) {
            return prepareBalancer(client, FEIGN_RETRYING_BALANCER_CLIENT, delivery);
        }
        if (TypeNames.isA(client, FEIGN_APACHE_CLIENT.className())) {
            return FEIGN_APACHE_CLIENT.replaceInCopy(client, apache -> ApacheDelivery.around(apache, delivery));
        }
        if (TypeNames.isA(client, FEIGN_OKHTTP_CLIENT.className())) {
            return FEIGN_OKHTTP_CLIENT.replaceInCopy(client, okHttp -> OkHttpDelivery.around(okHttp, delivery));
        }
        return new PlainFeignDelivery(
                StreamingFeignClient.canReplace(client) ? new StreamingFeignClient(client) : client, delivery);
    }

    private static Client prepareBalancer(Client balancer, PrivateMember senderField, Delivery delivery) {
        Client copy = senderField.replaceInCopy(balancer, sender -> reportingTries((Client) sender, delivery));
        // A load balancer that finds no instance makes up a 503, and tries nothing.
        delivery.tried(Trace.NOTHING);
        return copy;
    }

    /** A load balancer can be set to try other instances, and then shows only the last answer. */
    private static Client reportingTries(Client sender, Delivery whole) {
        return (request, options) -> {
            Delivery oneTry = new Delivery();
            try {
                Response response = sendingOnce(sender, oneTry).execute(request, options);
                whole.tried(oneTry.traceOf(response.status()));
                return response;
            } catch (IOException | RuntimeException e) {
                whole.tried(oneTry.traceOf(e));
                throw e;
            }
        };
    }
}
