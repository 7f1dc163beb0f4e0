package example

import io.idem.Idempotent
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.springframework.boot.SpringApplication
import org.springframework.boot.autoconfigure.EnableAutoConfiguration

sealed class Outcome {
    data class Paid(val cents: Long, val extra: Map<String, Any>) : Outcome()

    object Declined : Outcome()
}

@EnableAutoConfiguration
open class Payments {
    open var runs = 0

    @Idempotent(name = "pay", key = "#cents")
    open fun pay(cents: Long): Outcome {
        runs++
        return if (cents > 100) Outcome.Declined else Outcome.Paid(cents, mapOf("fee" to 1L, "notes" to emptyList<String>()))
    }
}

class ResultsTest {
    @Test
    fun aSealedClassComesBackAsItWas() {
        SpringApplication.run(Payments::class.java, "--idem.memory.enabled=true", "--spring.main.web-application-type=none").use { context ->
            val payments = context.getBean(Payments::class.java)
            val paid = payments.pay(1)
            payments.pay(101)

            assertThat(payments.pay(1)).isEqualTo(paid)
            assertThat(payments.pay(101)).isSameAs(Outcome.Declined)
            assertThat(payments.runs).isEqualTo(2)
        }
    }
}
