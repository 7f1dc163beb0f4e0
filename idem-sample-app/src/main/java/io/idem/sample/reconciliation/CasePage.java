package io.idem.sample.reconciliation;

import io.idem.sample.order.Order;
import io.idem.sample.order.Ordering;
import io.idem.sample.order.Orders;
import io.idem.sample.payment.Payments;
import io.idem.sample.payment.Refunds;
import io.idem.sample.payment.Transfers;
import io.idem.sample.provider.Notice;
import io.idem.sample.provider.Provider;
import io.idem.sample.web.Refusal;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.mvc.support.RedirectAttributes;

/** One case, with the orders and the money that it is about. */
@Controller
@RequestMapping("/staff/case")
class CasePage {

    private static final Logger log = LoggerFactory.getLogger(CasePage.class);

    /** A stray payment names an order that does not exist. */
    record Subject(String number, @Nullable Order order, List<Transfers.Transfer> transfers) {}

    private final ReviewQueue queue;
    private final Orders orders;
    private final Ordering ordering;
    private final Payments payments;
    private final Transfers transfers;
    private final Refunds refunds;
    private final Provider provider;

    CasePage(
            ReviewQueue queue,
            Orders orders,
            Ordering ordering,
            Payments payments,
            Transfers transfers,
            Refunds refunds,
            Provider provider) {
        this.queue = queue;
        this.orders = orders;
        this.ordering = ordering;
        this.payments = payments;
        this.transfers = transfers;
        this.refunds = refunds;
        this.provider = provider;
    }

    @GetMapping
    String show(@RequestParam String id, Model model) {
        ReviewQueue.Case item = queue.get(id);
        List<Subject> subjects = item.isAboutAnOrder() ? lookAlikes(item.number()) : List.of(paidBy(item.number()));
        model.addAttribute("item", item).addAttribute("subjects", subjects);
        return "case";
    }

    @PostMapping("/refund")
    String refund(@RequestParam String id, @RequestParam String payment, RedirectAttributes next) {
        next.addAttribute("id", id).addFlashAttribute("message", tryToRefund(payment));
        return "redirect:/staff/case";
    }

    @PostMapping("/cancel")
    String cancel(@RequestParam String id, @RequestParam String order, RedirectAttributes next) {
        next.addAttribute("id", id).addFlashAttribute("message", tryToCancel(order));
        return "redirect:/staff/case";
    }

    private String tryToCancel(String number) {
        try {
            ordering.cancelAsStaff(orders.get(number));
            return "The order is cancelled, and its items are back in stock.";
        } catch (Refusal refusal) {
            return refusal.reason();
        }
    }

    private String tryToRefund(String payment) {
        try {
            if (provider.find(payment, Notice.Status.PAID).isEmpty()) {
                return "The provider knows no such payment, so there is nothing to refund.";
            }
            payments.book(refunds.refund(payment));
            return "The payment is refunded.";
        } catch (RuntimeException e) {
            log.warn("A refund by hand has failed", e);
            return "The refund is not confirmed. It is safe to try again.";
        }
    }

    private List<Subject> lookAlikes(String number) {
        Order order = orders.find(number).orElseThrow();
        return orders.of(order.buyer(), order.sku()).stream()
                .map(each -> subject(each.number(), each))
                .toList();
    }

    private Subject paidBy(String payment) {
        String number = payments.find(payment).orElseThrow().orderNumber();
        return subject(number, orders.find(number).orElse(null));
    }

    private Subject subject(String number, @Nullable Order order) {
        return new Subject(number, order, transfers.of(number));
    }
}
