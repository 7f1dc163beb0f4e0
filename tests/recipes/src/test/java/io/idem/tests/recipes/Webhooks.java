package io.idem.tests.recipes;

// docs:webhook
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class Webhooks {

    @JsonIgnoreProperties(ignoreUnknown = true)
    record Event(String id, String payment, String status, long cents) {}

    private final Ledger ledger;
    private final ObjectMapper json;
    private final byte[] secret;

    Webhooks(Ledger ledger, ObjectMapper json, @Value("${webhook.secret}") String secret) {
        this.ledger = ledger;
        this.json = json;
        this.secret = secret.getBytes(StandardCharsets.UTF_8);
    }

    @PostMapping("/webhooks/json")
    void json(@RequestBody byte[] body, @RequestHeader("X-Signature") String signature) throws Exception {
        verify(body, signature);
        ledger.book(json.readValue(body, Event.class));
    }

    @PostMapping("/webhooks/form")
    String form(@RequestParam Map<String, String> fields, @RequestParam String sign) throws Exception {
        StringJoiner signed = new StringJoiner("&");
        new TreeMap<>(fields).forEach((name, value) -> {
            if (!name.equals("sign")) {
                signed.add(name + "=" + value);
            }
        });
        verify(signed.toString().getBytes(StandardCharsets.UTF_8), sign);
        ledger.book(json.convertValue(fields, Event.class));
        return "success";
    }

    private void verify(byte[] signed, String signature) throws GeneralSecurityException {
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(secret, "HmacSHA256"));
        if (!signature.matches("\\p{XDigit}{64}")
                || !MessageDigest.isEqual(mac.doFinal(signed), HexFormat.of().parseHex(signature))) {
            throw new ResponseStatusException(HttpStatus.FORBIDDEN);
        }
    }
}
// docs:end
