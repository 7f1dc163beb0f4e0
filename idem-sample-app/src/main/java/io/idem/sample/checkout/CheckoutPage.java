package io.idem.sample.checkout;

import io.idem.IdempotencyException;
import io.idem.IdempotencyTokens;
import io.idem.Idempotent;
import io.idem.KeySource;
import io.idem.sample.order.Order;
import io.idem.sample.order.OrderNumbers;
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
import org.springframework.stereotype.Controller;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.MethodArgumentNotValidException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.mvc.support.RedirectAttributes;

/** Every post is answered with a redirect, also a refused one, because Back cannot show a page that a post has made. */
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

    /** The token in the page serves browsers without JavaScript. Elsewhere the helper replaces it, and renews it. */
    @GetMapping
    ModelAndView show(HttpServletRequest request, Principal buyer) {
        return products.find(skuIn(request))
                .map(product -> new ModelAndView("checkout")
                        .addObject("product", product)
                        .addObject("number", numberIn(request))
                        .addObject("quantity", quantityIn(request))
                        .addObject("token", tokens.issue("checkout"))
                        .addObject("earlier", standing(orders.of(buyer.getName(), product.sku()))))
                .orElseGet(() -> new ModelAndView("error", Map.of("error", "No such product"), HttpStatus.NOT_FOUND));
    }

    /** The question has an address of its own, so that "Buy now" can lead to it, and Back can return to it. */
    @GetMapping("/again")
    ModelAndView askAgain(HttpServletRequest request, Principal buyer) {
        List<Order> all = orders.of(buyer.getName(), skuIn(request));
        List<Order> open = standing(all);
        if (open.isEmpty()) {
            return show(request, buyer);
        }
        String count = open.size() == 1 ? "an order" : open.size() + " orders";
        return show(request, buyer)
                .addObject("message", "You have " + count + " of this already. Order this again?")
                .addObject("seen", all.size());
    }

    private static List<Order> standing(List<Order> orders) {
        return orders.stream().filter(order -> !order.state().isVoid()).toList();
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
    String duplicate(HttpServletRequest request, RedirectAttributes next) {
        return backToForm(request, numbers.next(), "This form cannot be used. Here is a new one.", next);
    }

    /** A new token is safe whatever became of the old one, because the form keeps its number. */
    @ExceptionHandler
    String refused(IdempotencyException refusal, HttpServletRequest request, Principal buyer, RedirectAttributes next) {
        String number = numberIn(request);
        String message = refusal.retryAfter().isPresent() ? "The shop is busy." : "This form has expired.";
        return existing(number, buyer)
                .orElseGet(() -> backToForm(request, number, message + " Please send it again.", next));
    }

    @ExceptionHandler
    String notOrdered(Refusal refusal, HttpServletRequest request, RedirectAttributes next) {
        if (refusal.code.equals(Ordering.ORDER_AGAIN)) {
            next.addAttribute("sku", skuIn(request)).addAttribute("quantity", quantityIn(request));
            return "redirect:/checkout/again";
        }
        return backToForm(request, numberIn(request), refusal.reason(), next);
    }

    @ExceptionHandler
    String invalid(MethodArgumentNotValidException invalid, HttpServletRequest request, RedirectAttributes next) {
        String message = invalid.hasFieldErrors("quantity")
                ? "Choose a quantity from 1 to 99."
                : "This form was incomplete. Please send it again.";
        return backToForm(request, numberIn(request), message, next);
    }

    private static String backToForm(
            HttpServletRequest request, String number, String message, RedirectAttributes next) {
        next.addAttribute("sku", skuIn(request))
                .addAttribute("quantity", quantityIn(request))
                .addAttribute("number", number)
                .addFlashAttribute("message", message);
        return "redirect:/checkout";
    }

    private static int quantityIn(HttpServletRequest request) {
        String sent = request.getParameter("quantity");
        return sent != null && sent.matches("0*[1-9][0-9]?") ? Integer.parseInt(sent) : 1;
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
