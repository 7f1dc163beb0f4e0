package io.idem.tests.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.idem.tests.bank.Jobs;
import io.idem.tests.bank.OnEveryServer;
import io.idem.tests.bank.Rig;
import io.idem.tests.bank.Rigs;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Reply;
import io.idem.tests.support.Request;
import io.idem.tests.support.Setup;
import io.idem.tests.support.Threads;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class SeveralRoutesTest {

    @RegisterExtension
    static final Rigs rigs = new Rigs(node -> node, Jobs.class);

    private final String key = Keys.fresh();

    @ParameterizedTest
    @EnumSource(names = {"H2", "REDIS"})
    void eachPathOfAHandlerGetsTheFirstAnswer(Setup setup) {
        Rig rig = rigs.on(setup);
        for (String pair : List.of(
                "/api/v1/%s/jobs /v1/jobs/%1$s",
                "/v1/named/%s /api/v1/named/%1$s", "/v2/reviews/%s /v1/reviews/%1$s")) {
            String row = Keys.fresh();
            List<Request> requests = Stream.of(pair.formatted(row + "%40a").split(" ", -1))
                    .map(path ->
                            rig.post(path, row).header("Authorization", "a").json("{\"a\":1}"))
                    .toList();

            Reply first = requests.get(0).send().is("200");

            requests.get(1).send().replays(first);
            requests.get(0).send().replays(first);
            assertThat(rig.rows(row + "@a")).isOne();
        }
    }

    @Test
    void anotherRequestOnAnotherPathIsRefused() {
        Rig rig = rigs.on(Setup.H2);
        rig.post("/v1/jobs/a", key).json("1").send().is("200");

        rig.post("/api/v1/a/jobs", key).json("2").send().is("422 key-reused");
        rig.post("/api/v1/b/jobs", key).json("1").send().is("422 key-reused");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3})
    void aBusinessKeyRunsOnceByAnyMethod(int first) {
        Rig rig = rigs.on(Setup.H2);
        Request query = rig.node().post("/notify?payment=" + key);
        List<Request> ways = List.of(
                query.method("GET"), query, rig.node().post("/notify").form("payment=" + key), query.method("HEAD"));

        ways.get(first).send().is("200");

        assertThat(ways.subList(0, 3).stream()
                        .map(way -> way.send().is("200 replay").text())
                        .distinct())
                .singleElement()
                .asString()
                .hasSize(36);
        assertThat(rig.rows(key)).isOne();
    }

    @OnEveryServer
    void requestsOnBothPathsAtOnceRunOnce(Setup setup) {
        List<Rig> nodes = List.of(rigs.on(setup), rigs.otherOn(setup));
        for (int round = 0; round < 10; round++) {
            String row = Keys.fresh();
            List<String> answers = Threads.together(
                    8,
                    i -> Rig.settled(nodes.get(i % 2)
                                    .post(i % 4 < 2 ? "/v1/jobs/" + row : "/api/v1/" + row + "/jobs", row))
                            .text());

            assertThat(Set.copyOf(answers)).hasSize(1);
            assertThat(nodes.get(0).rows(row)).isOne();
        }
    }
}
