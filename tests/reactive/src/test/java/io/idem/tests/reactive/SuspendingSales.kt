package io.idem.tests.reactive

import io.idem.Idempotent
import io.idem.WhenInDoubt
import io.idem.tests.reactive.Till.Purchase
import io.idem.tests.reactive.Till.Receipt
import kotlinx.coroutines.reactor.awaitSingle
import kotlinx.coroutines.reactor.mono
import org.springframework.http.HttpStatus
import org.springframework.transaction.annotation.Transactional
import org.springframework.web.bind.annotation.PostMapping
import org.springframework.web.bind.annotation.RequestBody
import org.springframework.web.bind.annotation.ResponseStatus
import org.springframework.web.bind.annotation.RestController
import reactor.core.publisher.Mono

/** The [Till] behind guarded suspend functions. */
@RestController
open class SuspendingSales(private val till: Till) {

    @PostMapping("/suspending/sales")
    @ResponseStatus(HttpStatus.CREATED)
    @Idempotent(finishAfter = "200ms")
    @Transactional
    open suspend fun handle(@RequestBody purchase: Purchase): Receipt = work(purchase)

    @Idempotent(name = "suspend", key = "#purchase.id", finishAfter = "200ms")
    @Transactional
    open suspend fun sell(purchase: Purchase): Receipt = work(purchase)

    @Idempotent(name = "suspend-with-rerun", key = "#purchase.id", finishAfter = "200ms", whenInDoubt = WhenInDoubt.RERUN)
    @Transactional
    open suspend fun sellWithRerun(purchase: Purchase): Receipt = work(purchase)

    private suspend fun work(purchase: Purchase): Receipt {
        val charge = till.charge(purchase).awaitSingle()
        till.reserve(purchase).awaitSingle()
        return till.book(purchase, charge).awaitSingle()
    }

    companion object {
        /** Calls the service for a test in Java, which has no coroutine. */
        @JvmStatic
        fun call(bean: SuspendingSales, purchase: Purchase, withRerun: Boolean): Mono<Receipt> =
            mono { if (withRerun) bean.sellWithRerun(purchase) else bean.sell(purchase) }
    }
}
