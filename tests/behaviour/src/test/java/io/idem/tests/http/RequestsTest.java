package io.idem.tests.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.idem.tests.http.OnEachServer.Server;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Pause;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import java.net.URLEncoder;
import java.nio.charset.Charset;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.springframework.util.DigestUtils;

/** Keys and fingerprints, for requests as clients really send them. */
class RequestsTest {

    @Nested
    class Tomcat extends Cases {
        Tomcat() {
            super(Server.TOMCAT);
        }
    }

    @Nested
    class Jetty extends Cases {
        Jetty() {
            super(Server.JETTY);
        }
    }

    @Nested
    class Leased extends Cases {
        Leased() {
            super(Server.TOMCAT_LEASED);
        }
    }

    abstract static class Cases extends OnEachServer {

        Cases(Server server) {
            super(
                    server,
                    server.node()
                            .with("idem.http.max-request-size", "3MB")
                            .start(server.beans(RequestHandlers.class, RequestHandlers.Filters.class)));
        }

        private Request order(String key, String item, String amount) {
            return node.post("/orders").key(key).json("{\"item\":\"" + item + "\",\"amount\":" + amount + "}");
        }

        @Test
        void jsonCountsByValue() {
            String key = Keys.fresh();
            Reply first = order(key, key + "é/", "10.50").send().is("200");
            String reordered = "{\n  \"amount\" : 10.50,\r\n\t\"item\": \"" + key + "\\u00E9\\/\"\n}\n";

            Request retry = node.post("/orders").key(key);
            retry.json(reordered).send().replays(first);
            retry.body("APPLICATION/JSON; charset=utf-8", reordered).send().replays(first);
            retry.body("application/json;charset=GBK", reordered.getBytes(Charset.forName("GBK")))
                    .send()
                    .replays(first);
            retry.json("\uFEFF" + reordered).send().replays(first);
            assertThat(node.effects(key + "é/")).isOne();
        }

        @Test
        void anotherAmountUnderTheSameKeyIsRefusedAlsoWhileTheFirstRuns() {
            String key = Keys.fresh();
            try (Pause pause = Pause.at(key)) {
                CompletableFuture<Reply> first =
                        order(key, key, "9007199254740993").sendAsync();
                pause.awaitReached();
                Reply repeat = order(key, key, "1").send().is("409 in-flight");
                assertThat(repeat.header("Retry-After")).isEqualTo("1");
                pause.release();
                first.join().is("200");
            }
            order(key, key, "1").send().is("422 key-reused");
            // The same as a double.
            order(key, key, "9007199254740992").send().is("422 key-reused");
            assertThat(node.effects(key)).isOne();
        }

        @Test
        void thePathAndTheParametersCountButNotTheirOrder() {
            String key = Keys.fresh();
            Reply first = node.post("/accounts/1/debit?a=1&b=2").key(key).send().is("200");

            node.post("/accounts/1/debit?b=2&a=%31").key(key).send().replays(first);
            node.post("/accounts/2/debit?a=1&b=2").key(key).send().is("422 key-reused");
            node.post("/accounts/1/debit?a=2&b=1").key(key).send().is("422 key-reused");
        }

        @Test
        void twoOperationsDoNotShareAKey() {
            String key = Keys.fresh();
            order(key, key, "1").send().is("200");
            node.post("/accounts/1/debit").key(key).send().is("200");
        }

        @Test
        void theHandlerReadsEveryKindOfBodyAsItWouldWithoutIdem() {
            Charset gbk = Charset.forName("GBK");
            @SuppressWarnings("ArrayRecordComponent") // Never compared.
            record Body(String type, byte[] sent, byte[] other) {}
            for (Body body : List.of(
                    new Body("application/xml", "<a>1</a>".getBytes(UTF_8), "<a>2</a>".getBytes(UTF_8)),
                    new Body("text/plain", "one".getBytes(UTF_8), "One".getBytes(UTF_8)),
                    new Body("text/plain", new byte[0], new byte[] {' '}),
                    new Body("text/plain;charset=GBK", "订单".getBytes(gbk), "退款".getBytes(gbk)),
                    new Body("application/json", "{\"cut".getBytes(UTF_8), "{\"cut short".getBytes(UTF_8)),
                    new Body("application/json", "\"订单\"".getBytes(gbk), "\"退款\"".getBytes(gbk)),
                    new Body(
                            "application/x-www-form-urlencoded", "b=%32&a=100%".getBytes(UTF_8), "b=3".getBytes(UTF_8)),
                    new Body(
                            "application/x-www-form-urlencoded",
                            ("a=" + URLEncoder.encode("订单", gbk)).getBytes(UTF_8),
                            ("a=" + URLEncoder.encode("订购", gbk)).getBytes(UTF_8)))) {
                Request request = node.post("/raw").key(Keys.fresh());
                Reply first = request.body(body.type(), body.sent()).send().is("200");

                assertThat(first.member("md5")).as(body.type()).isEqualTo(DigestUtils.md5DigestAsHex(body.sent()));
                request.body(body.type(), body.sent()).send().replays(first);
                request.body(body.type(), body.other()).send().is("422 key-reused");
            }
        }

        @Test
        void textIsDecodedByItsDeclaredCharset() {
            Request request = node.post("/text")
                    .key(Keys.fresh())
                    .body("text/plain;charset=UTF-8", "订单")
                    .header("Accept", "text/plain");
            assertThat(request.send().text()).isEqualTo(HexFormat.of().formatHex("订单".getBytes(UTF_8)));
        }

        @Test
        void twoMegabytesSentInChunksAreTheSameAsSentWhole() {
            byte[] body = "x".repeat(2 << 20).getBytes(UTF_8);
            Request request = node.post("/raw").key(Keys.fresh());
            Reply first = request.chunked("text/plain", body).send().is("200");

            assertThat(first.member("md5")).isEqualTo(DigestUtils.md5DigestAsHex(body));
            request.body("text/plain", body).send().replays(first);
        }

        @Test
        void aFormCarriesItsKeyInAFieldAndItsFieldsInAnyOrder() {
            String key = Keys.fresh();
            for (String path : List.of("/form", "/form-by-hand")) {
                Reply first = node.post(path + "?from=link")
                        .form("item=" + key + path + "&note=a+b&_idem_key=" + key)
                        .send()
                        .is("200");
                assertThat(first.text()).startsWith("a b link ");

                node.post(path + "?from=link")
                        .key(key)
                        .form("note=a%20b&_idem_key=&item=" + key + path)
                        .send()
                        .replays(first);
                assertThat(node.effects(key + path)).isOne();
            }
        }

        @Test
        void aKeyInTheQueryStringDoesNotCount() {
            String key = Keys.fresh();
            node.post("/form?from=x&_idem_key=" + key)
                    .form("item=a&note=b")
                    .send()
                    .is("400 key-missing");
            node.post("/accounts/1/debit?_idem_key=" + key).send().is("400 key-missing");
        }

        @Test
        void anUploadCountsByItsNamesAndBytesAndNotByItsBoundary() {
            String key = Keys.fresh();
            Reply first = upload(key, "aaa", "list.csv", "1,2").send().is("200");
            assertThat(first.text()).startsWith("list.csv 1,2 ");

            upload(key, "bbb", "list.csv", "1,2").send().replays(first);
            upload(key, "aaa", "list.csv", "1,3").send().is("422 key-reused");
            upload(key, "aaa", "other.csv", "1,2").send().is("422 key-reused");
        }

        private Request upload(String key, String boundary, String name, String content) {
            String body = """
                    --%1$s
                    Content-Disposition: form-data; name="_idem_key"

                    %2$s
                    --%1$s
                    Content-Disposition: form-data; name="file"; filename="%3$s"

                    %4$s
                    --%1$s--
                    """.formatted(boundary, key, name, content).replace("\n", "\r\n");
            return node.post("/upload").body("multipart/form-data; boundary=" + boundary, body);
        }

        @Test
        void infrastructureArgumentsPlayNoPart() {
            Request request = node.post("/infrastructure").key(Keys.fresh()).form("item=a&amount=1");
            Reply first = request.send().is("200");
            request.header("X-Attempt", "2").send().replays(first);
        }

        @Test
        void aRequestThatValidationRefusesCanBeCorrectedUnderItsKey() {
            String key = Keys.fresh();
            order(key, key, "-1").send().is("400");
            node.post("/orders").key(key).json("{\"item\":").send().is("400");
            order(key, key, "1").send().is("200");

            Request form = node.post("/infrastructure").key(key);
            assertThat(form.form("item=a&amount=-1").send().text()).isEqualTo("shown again");
            assertThat(form.form("item=a&amount=1").send().is("200").text()).isNotEqualTo("shown again");
        }

        @Test
        void aQuotedKeyIsTheSameKeyAndCaseCounts() {
            String key = "Key\"" + Keys.fresh();
            Reply first = order(key, "a", "1").send().is("200");
            String quoted = "\"" + key.replace("\"", "\\\"") + "\"";

            order(quoted, "a", "1").send().replays(first);
            order(quoted, "a", "1").key(key).send().replays(first);
            order(key.replace('K', 'k'), "a", "1").send().is("200");
        }

        @Test
        void badKeysAreRefusedWithTheirCauseAndUseNothingUp() {
            String key = Keys.fresh();
            Request request = node.post("/orders").json("{\"item\":\"" + key + "\",\"amount\":1}");

            assertThat(request.send().is("400 key-missing").member("detail")).contains("Idempotency-Key");
            request.key("").send().is("400 key-missing");
            assertThat(request.key("k".repeat(256)).send().is("400 key-invalid").member("detail"))
                    .contains("255");
            assertThat(request.key(key)
                            .key(Keys.fresh())
                            .send()
                            .is("400 key-invalid")
                            .member("detail"))
                    .contains("two different");
            request.key("\"" + key).send().is("400 key-invalid");
            node.post("/form?from=x")
                    .form("item=a&note=b&_idem_key=%E8%AE%A2" + key)
                    .send()
                    .is("400 key-invalid");
            node.post("/form?from=x")
                    .key(key)
                    .form("item=a&note=b&_idem_key=x" + key)
                    .send()
                    .is("400 key-invalid");
            assertThat(node.effects(key)).isZero();

            request.key(key).send().is("200");
            request.key("k".repeat(255)).send().is("200");
        }

        @Test
        void aBodyPastTheLimitIsRefusedAndUsesNothingUp() {
            byte[] limit = new byte[3 << 20];
            Request request = node.post("/raw").key(Keys.fresh());

            request.chunked("text/plain", new byte[limit.length + 1]).send().is("413 request-too-large");
            request.json("[".repeat(501) + "]".repeat(501)).send().is("413 request-too-large");
            request.form("a&".repeat(10_001)).send().is("413 request-too-large");
            request.body("text/plain", limit).send().is("200");
        }

        @Test
        void aKeyThatIsNullForTwoOrdersIsMissingForBoth() {
            for (String order : List.of("{\"amount\":1}", "{\"amount\":2}", "{\"item\":\" \",\"amount\":2}")) {
                node.post("/by-item").json(order).send().is("400 key-missing");
            }
            node.post("/by-prefixed-item").json("{\"amount\":1}").send().is("400 key-missing");
            node.post("/by-prefixed-item")
                    .json("{\"item\":\"null\",\"amount\":1}")
                    .send()
                    .is("200");
        }

        @Test
        void withoutARequiredKeyEachRequestRuns() {
            String item = Keys.fresh();
            Request request = node.post("/optional").json("{\"item\":\"" + item + "\",\"amount\":1}");
            request.send().is("200");
            request.send().is("200");
            Reply first = request.key(item).send().is("200");
            request.key(item).send().replays(first);

            assertThat(node.effects(item)).isEqualTo(3);
        }

        @Test
        void aBadlySignedCallbackDoesNotKeepTheRealOneOut() {
            String payment = Keys.fresh();
            callback(payment, 1, "throw").send().is("500");
            assertThat(callback(payment, 1, "bad").send().text()).isEqualTo("fail");

            assertThat(callback(payment, 1, "good").send().is("200").text()).isEqualTo("success");
            assertThat(node.effects(payment)).isOne();
        }

        @Test
        void aCallbackWithANewTimeAndSignatureGetsSuccessOnlyAfterTheCommit() {
            String payment = Keys.fresh();
            try (Pause pause = Pause.at(payment)) {
                CompletableFuture<Reply> first = callback(payment, 1, "good").sendAsync();
                pause.awaitReached();
                CompletableFuture<Integer> rowsAtRepeat = callback(payment, 2, "good too")
                        .sendAsync()
                        .thenApply(reply -> reply.text().equals("success") ? node.effects(payment) : -1);
                pause.release();

                assertThat(rowsAtRepeat.join()).isOne();
                callback(payment, 86_400, "good later").send().replays(first.join());
            }
            node.post("/callback")
                    .form("payment=" + payment + "&amount=6&time=3&signature=good")
                    .send()
                    .is("422 key-reused");
            assertThat(node.effects(payment)).isOne();
        }

        private Request callback(String payment, int time, String signature) {
            return node.post("/callback")
                    .form("payment=" + payment + "&amount=5&time=" + time + "&signature="
                            + signature.replace(' ', '+'));
        }

        @Test
        void filtersThatReadTheBodyFirstChangeNothing() {
            for (String filter : List.of("caching", "replaying")) {
                String key = Keys.fresh();
                Reply first =
                        order(key, key, "1").header("X-Filter", filter).send().is("200");

                order(key, key, "1").send().replays(first);
                order(key, key, "2").header("X-Filter", filter).send().is("422 key-reused");
            }
        }

        @Test
        void handlersStillGetTheApplicationsOwnRequestWrapper() {
            for (String filter : List.of("caching", "replaying", "cleaning")) {
                Reply unguarded = node.post("/unguarded-wrapper")
                        .header("X-Filter", filter)
                        .json("1")
                        .send();
                Request guarded = node.post("/wrapper").key(Keys.fresh()).header("X-Filter", filter);

                assertThat(guarded.json("1").send().is("200").text()).isEqualTo(unguarded.text());
                guarded.json("2").send().is("422 key-reused");
            }
        }

        @Test
        void aFormThatSpringHasParsedForAPatchCountsByItsFields() {
            Request patch = node.post("/accounts/1/debit").method("PATCH").key(Keys.fresh());
            Reply first = patch.form("a=1&b=2").send().is("200");

            patch.form("b=2&a=1").send().replays(first);
            patch.form("a=1&b=3").send().is("422 key-reused");
        }

        @Test
        void aFilterThatCleansParametersStillCleansThem() {
            Request request =
                    node.post("/form-by-hand?from=x").key(Keys.fresh()).header("X-Filter", "cleaning");
            assertThat(request.form("item=a&note=%3Cb").send().text()).startsWith("&lt;b x");
        }

        @Test
        void aBodyThatAFilterHasSwallowedIsAnErrorAndNotAMatch() {
            node.post("/raw")
                    .key(Keys.fresh())
                    .header("X-Filter", "swallowing")
                    .json("{}")
                    .send()
                    .is("500");
        }
    }
}
