package io.idem.sample.web;

import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.mvc.support.RedirectAttributes;

@Controller
class SignInPages {

    @GetMapping("/login")
    String login() {
        return "login";
    }

    /** A failed sign-in is forwarded here with its form, so that the next page can keep the account's name. */
    @PostMapping("/login/failed")
    String failed(@RequestParam(defaultValue = "") String username, RedirectAttributes next) {
        next.addFlashAttribute("refusedAccount", username);
        return "redirect:/login";
    }

    @GetMapping("/login/expired")
    String expired() {
        return "expired";
    }
}
