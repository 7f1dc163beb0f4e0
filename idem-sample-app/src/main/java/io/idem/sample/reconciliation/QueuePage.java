package io.idem.sample.reconciliation;

import java.util.UUID;
import org.springframework.stereotype.Controller;
import org.springframework.ui.Model;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.servlet.mvc.support.RedirectAttributes;

@Controller
class QueuePage {

    private final Reconciliation reconciliation;
    private final ReviewQueue queue;

    QueuePage(Reconciliation reconciliation, ReviewQueue queue) {
        this.reconciliation = reconciliation;
        this.queue = queue;
    }

    @GetMapping("/staff/queue")
    String show(Model model) {
        model.addAttribute("open", queue.list(false)).addAttribute("closed", queue.list(true));
        return "queue";
    }

    @PostMapping("/staff/queue/close")
    String close(@RequestParam String id) {
        queue.close(id);
        return "redirect:/staff/queue";
    }

    @PostMapping("/staff/queue/reconcile")
    String reconcileNow(RedirectAttributes next) {
        next.addFlashAttribute("report", reconciliation.run("by hand " + UUID.randomUUID()));
        return "redirect:/staff/queue";
    }
}
