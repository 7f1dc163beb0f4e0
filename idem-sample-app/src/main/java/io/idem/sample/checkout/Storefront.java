package io.idem.sample.checkout;

import io.idem.sample.order.Order;
import io.idem.sample.order.Orders;
import io.idem.sample.payment.Transfers;
import io.idem.sample.stock.Products;
import java.security.Principal;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;

@Controller
class Storefront {

    private final Products products;
    private final Orders orders;
    private final Transfers transfers;

    Storefront(Products products, Orders orders, Transfers transfers) {
        this.products = products;
        this.orders = orders;
        this.transfers = transfers;
    }

    @GetMapping("/")
    String products(Model model, @Nullable Principal buyer) {
        model.addAttribute("products", products.all());
        model.addAttribute("orders", buyer == null ? List.of() : orders.of(buyer));
        return "products";
    }

    @GetMapping("/orders/{number}")
    String order(@PathVariable String number, Model model, Principal buyer) {
        Order order = orders.get(number, buyer);
        model.addAttribute("order", order).addAttribute("product", products.get(order.sku()));
        model.addAttribute("transfers", transfers.of(number));
        return "order";
    }

    @GetMapping("/extras")
    String extras(Model model) {
        model.addAttribute("products", products.all());
        return "extras";
    }
}
