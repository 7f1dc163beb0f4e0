package io.idem.sample.checkout;

import io.idem.IdempotencyException;
import io.idem.IdempotencyTokens;
import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.sample.order.Order;
import io.idem.sample.order.OrderNumbers;
import io.idem.sample.order.OrderState;
import io.idem.sample.order.Ordering;
import io.idem.sample.order.Orders;
import io.idem.sample.stock.Product;
import io.idem.sample.stock.Products;
import io.idem.sample.web.Refusal;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.validation.Valid;
import jakarta.validation.constraints.Max;
import jakarta.validation.constraints.Min;
import jakarta.validation.constraints.NotNull;
import jakarta.validation.constraints.Pattern;
import java.security.Principal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.stereotype.Controller;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.MethodArgumentNotValidException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.servlet.ModelAndView;

@Controller
@RequestMapping("/checkout")
class CheckoutPage {

    /** The order's number is minted with the form, so every sending of one form names one order. */
    record Form(
            @NotNull @Pattern(regexp = OrderNumbers.FORMAT) String number,
            @NotNull @Pattern(regexp = Product.SKU_FORMAT) String sku,
            @Min(1) @Max(99) int quantity,
            @Nullable Integer seen) {}

    private final Products products;
    private final Ordering ordering;
    private final Orders orders;
    private final OrderNumbers numbers;
    private final IdempotencyTokens tokens;

    CheckoutPage(Products products, Ordering ordering, Orders orders, OrderNumbers numbers, IdempotencyTokens tokens) {
        this.products = products;
        this.ordering = ordering;
        this.orders = orders;
        this.numbers = numbers;
        this.tokens = tokens;
    }

    @GetMapping
    ModelAndView show(HttpServletRequest request) {
        return form(request, HttpStatus.OK, "");
    }

    /** The question has an address of its own, so that "Buy now" can lead to it, and Back can return to it. */
    @GetMapping("/again")
    ModelAndView askAgain(HttpServletRequest request, Principal buyer) {
        List<Order> all = orders.of(buyer.getName(), skuIn(request));
        List<Order> open = all.stream()
                .filter(order -> order.state() != OrderState.CANCELLED && order.state() != OrderState.REFUNDED)
                .toList();
        if (open.isEmpty()) {
            return show(request);
        }
        String count = open.size() == 1 ? "an order" : open.size() + " orders";
        return form(request, HttpStatus.OK, "You have " + count + " of this already. Order this again?")
                .addObject("earlier", open)
                .addObject("seen", all.size());
    }

    /** Post, redirect, get: a reload of the page that follows sends nothing. */
    @PostMapping
    @Idempotent(
            name = "checkout",
            source = KeySource.TOKEN,
            lock = "'orders:' + #buyer.name + ':' + #form.sku",
            recover = "findOrder")
    @Transactional
    String submit(@Valid Form form, Principal buyer) {
        int seen = Objects.requireNonNullElse(form.seen(), 0);
        return "redirect:/orders/"
                + ordering.place(form.number(), buyer, form.sku(), form.quantity(), seen)
                        .number();
    }

    /** Asked after a unique-index violation: this form, under another token, may have made its order already. */
    Optional<String> findOrder(Form form, Principal buyer) {
        return existing(form.number(), buyer);
    }

    private Optional<String> existing(String number, Principal buyer) {
        return orders.find(number, buyer).map(order -> "redirect:/orders/" + order.number() + "?known");
    }

    /** It has not, so the number is somebody else's. */
    @ExceptionHandler(DuplicateKeyException.class)
    ModelAndView duplicate(HttpServletRequest request) {
        return form(request, HttpStatus.CONFLICT, "This form cannot be used. Here is a new one.")
                .addObject("number", numbers.next());
    }

    /** A new token is safe whatever became of the old one, because the form keeps its number. */
    @ExceptionHandler
    ModelAndView refused(IdempotencyException refusal, HttpServletRequest request, Principal buyer) {
        String message = refusal.retryAfter().isPresent() ? "The shop is busy." : "This form has expired.";
        return existing(numberIn(request), buyer)
                .map(ModelAndView::new)
                .orElseGet(() ->
                        form(request, HttpStatusCode.valueOf(refusal.status()), message + " Please send it again."));
    }

    @ExceptionHandler
    ModelAndView notOrdered(Refusal refusal, HttpServletRequest request) {
        if (refusal.code.equals(Ordering.ORDER_AGAIN)) {
            return new ModelAndView(
                    "redirect:/checkout/again",
                    Map.of("sku", skuIn(request), "quantity", request.getParameter("quantity")));
        }
        return form(
                request,
                refusal.getStatusCode(),
                Objects.toString(refusal.getBody().getDetail(), ""));
    }

    @ExceptionHandler
    ModelAndView invalid(MethodArgumentNotValidException invalid, HttpServletRequest request) {
        return form(
                request,
                HttpStatus.BAD_REQUEST,
                invalid.hasFieldErrors("quantity")
                        ? "Choose a quantity from 1 to 99."
                        : "This form was incomplete. Please send it again.");
    }

    /** The token in the page serves browsers without JavaScript. Elsewhere the helper replaces it, and renews it. */
    private ModelAndView form(HttpServletRequest request, HttpStatusCode status, String message) {
        return products.find(skuIn(request))
                .map(product -> new ModelAndView("checkout", status)
                        .addObject("product", product)
                        .addObject("number", numberIn(request))
                        .addObject("quantity", Objects.toString(request.getParameter("quantity"), "1"))
                        .addObject("token", tokens.issue("checkout"))
                        .addObject("message", message))
                .orElseGet(() -> new ModelAndView("error", Map.of("error", "No such product"), HttpStatus.NOT_FOUND));
    }

    private static String skuIn(HttpServletRequest request) {
        String sent = request.getParameter("sku");
        return sent != null && sent.matches(Product.SKU_FORMAT) ? sent : "";
    }

    private String numberIn(HttpServletRequest request) {
        String sent = request.getParameter("number");
        return sent != null && sent.matches(OrderNumbers.FORMAT) ? sent : numbers.next();
    }
}
