package example

import io.idem.IdempotencyException
import io.idem.Idempotent
import io.idem.ReactiveIdempotency
import java.net.URI
import java.net.http.HttpClient
import java.net.http.HttpRequest
import java.net.http.HttpResponse
import java.util.UUID
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.flow
import kotlinx.coroutines.launch
import kotlinx.coroutines.reactor.awaitSingle
import kotlinx.coroutines.reactor.awaitSingleOrNull
import kotlinx.coroutines.reactor.mono
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.params.ParameterizedTest
import org.junit.jupiter.params.provider.ValueSource
import org.springframework.boot.SpringApplication
import org.springframework.boot.autoconfigure.EnableAutoConfiguration
import org.springframework.context.ConfigurableApplicationContext
import org.springframework.http.HttpStatus
import org.springframework.r2dbc.core.DatabaseClient
import org.springframework.transaction.annotation.Transactional
import org.springframework.web.bind.annotation.PostMapping
import org.springframework.web.bind.annotation.RequestBody
import org.springframework.web.bind.annotation.ResponseStatus
import org.springframework.web.bind.annotation.RestController

data class Receipt(val id: String)

@EnableAutoConfiguration
@RestController
open class Orders(private val database: DatabaseClient, private val idempotency: ReactiveIdempotency) {
    open var failures = 0
    open var steps = 0

    @PostMapping("/orders")
    @ResponseStatus(HttpStatus.CREATED)
    @Idempotent
    @Transactional
    open suspend fun place(@RequestBody name: String): Receipt {
        delay(5)
        write(name)
        check(failures-- <= 0)
        return Receipt(UUID.randomUUID().toString())
    }

    @PostMapping("/lines")
    @Idempotent
    @Transactional
    open fun lines(@RequestBody name: String): Flow<Receipt> = flow { repeat(2) { emit(place(name)) } }

    @Idempotent(name = "ship", key = "#name", fingerprint = "#name")
    @Transactional
    open suspend fun ship(name: String, reached: CompletableDeferred<Unit>, goOn: CompletableDeferred<Unit>) {
        write(name)
        reached.complete(Unit)
        goOn.await()
    }

    @Idempotent(name = "count", key = "#name", recover = "counted")
    open suspend fun count(name: String): Int {
        idempotency.step("first", String::class.java).run { mono { "step ${steps++}" } }.awaitSingle()
        write(name)
        error("After the write")
    }

    open suspend fun counted(name: String): Int? = rows(name).takeIf { it > 0 }

    @Idempotent(name = "note", key = "#name")
    open suspend fun note(name: String): Receipt? {
        delay(5)
        write(name)
        error("After the write")
    }

    open suspend fun rows(name: String): Int =
        database.sql("SELECT name FROM effect WHERE name = :name").bind("name", name).fetch().all().count().awaitSingle().toInt()

    private suspend fun write(name: String) {
        database.sql("INSERT INTO effect VALUES (:name)").bind("name", name).then().awaitSingleOrNull()
    }
}

class CoroutinesTest {
    @ParameterizedTest
    @ValueSource(strings = ["reactive", "servlet"])
    fun aSuspendingHandlerAndAFlowRunOnce(stack: String) {
        start(stack).use { context ->
            val orders = context.getBean(Orders::class.java)
            orders.failures = 1
            val key = UUID.randomUUID().toString()

            assertThat(post(context, "/orders", key).statusCode()).isEqualTo(500)
            for ((path, status) in listOf("/orders" to 201, "/lines" to 200)) {
                val first = post(context, path, key)
                val again = post(context, path, key)

                assertThat(listOf(first.statusCode(), again.statusCode())).containsOnly(status)
                assertThat(again.body()).isEqualTo(first.body()).contains("\"id\"")
                assertThat(again.headers().firstValue("Idempotent-Replayed")).contains("true")
            }
            assertThat(runBlocking { orders.rows(key) }).isEqualTo(3)
        }
    }

    @Test
    fun aSuspendingServiceOutlivesItsCancelledCallerRecoversAndIsWatched() {
        start("none").use { context ->
            val orders = context.getBean(Orders::class.java)
            runBlocking {
                val reached = CompletableDeferred<Unit>()
                val goOn = CompletableDeferred<Unit>()
                val caller = launch { orders.ship("parcel", reached, goOn) }
                reached.await()
                caller.cancelAndJoin()
                goOn.complete(Unit)
                orders.ship("parcel", reached, CompletableDeferred())
                assertThat(orders.rows("parcel")).isOne()

                assertThat(runCatching { orders.count("counted") }.exceptionOrNull()).hasMessage("After the write")
                assertThat(orders.count("counted")).isOne()
                assertThat(orders.steps).isOne()

                assertThat(runCatching { orders.note("noted") }.exceptionOrNull()).hasMessage("After the write")
                assertThat(runCatching { orders.note("noted") }.exceptionOrNull()).isInstanceOf(IdempotencyException.OutcomeUnknown::class.java)
            }
        }
    }

    private fun start(stack: String): ConfigurableApplicationContext {
        val context = SpringApplication.run(
            Orders::class.java,
            "--spring.main.web-application-type=$stack",
            "--server.port=0",
            "--server.address=127.0.0.1",
            "--spring.r2dbc.url=r2dbc:h2:mem:///${UUID.randomUUID()}?options=DB_CLOSE_DELAY=-1",
        )
        context.getBean(DatabaseClient::class.java).sql("CREATE TABLE effect (name VARCHAR(99))").then().block()
        return context
    }

    private fun post(context: ConfigurableApplicationContext, path: String, key: String): HttpResponse<String> {
        val uri = URI.create("http://127.0.0.1:${context.environment.getProperty("local.server.port")}$path")
        val request = HttpRequest.newBuilder(uri).header("Idempotency-Key", key).header("Content-Type", "text/plain")
        return HttpClient.newHttpClient().send(request.POST(HttpRequest.BodyPublishers.ofString(key)).build(), HttpResponse.BodyHandlers.ofString())
    }
}
