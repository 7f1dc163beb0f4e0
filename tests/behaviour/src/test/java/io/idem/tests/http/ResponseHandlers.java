package io.idem.tests.http;

import io.idem.Idempotent;
import io.idem.tests.support.Effects;
import io.idem.tests.support.Keys;
import io.idem.tests.support.Pause;
import jakarta.servlet.AsyncContext;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.Cookie;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.springframework.core.MethodParameter;
import org.springframework.core.io.InputStreamResource;
import org.springframework.core.io.Resource;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.http.server.ServerHttpRequest;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.stereotype.Controller;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.context.request.async.DeferredResult;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.View;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyAdvice;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import org.springframework.web.servlet.mvc.method.annotation.StreamingResponseBody;
import org.springframework.web.servlet.mvc.support.RedirectAttributes;

/** One handler for each shape of result. Each adds a row named by the request, and is guarded only if it has a key. */
@Controller
@RequestMapping("/{row}")
@Transactional
class ResponseHandlers {

    record Wrapped(String id) {}

    record Unwritable(String id) {
        public String getBroken() {
            return id.substring(-1);
        }
    }

    private final Effects effects;
    private final TransactionTemplate transactions;

    ResponseHandlers(Effects effects, TransactionTemplate transactions) {
        this.effects = effects;
        this.transactions = transactions;
    }

    private String run(String row) {
        effects.add(row);
        return row;
    }

    @PostMapping("/created")
    @Idempotent(required = false)
    @ResponseStatus(HttpStatus.ACCEPTED)
    ResponseEntity<Map<String, String>> created(@PathVariable String row) {
        return ResponseEntity.created(URI.create("/orders/" + row))
                .header("X-Own", "a", "b")
                .body(Map.of("订单", run(row)));
    }

    @PostMapping("/no-content")
    @Idempotent(required = false)
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void noContent(@PathVariable String row) {
        run(row);
    }

    @PostMapping("/nothing")
    @Idempotent(required = false)
    @ResponseBody
    void nothing(@PathVariable String row) {
        run(row);
    }

    @PostMapping("/primitive")
    @Idempotent(required = false)
    @ResponseBody
    int primitive(@PathVariable String row) {
        return run(row).length();
    }

    @PostMapping("/client-error")
    @Idempotent(required = false)
    ResponseEntity<String> clientError(@PathVariable String row) {
        return ResponseEntity.status(402).body(run(row));
    }

    @PostMapping("/pdf")
    @Idempotent(required = false)
    ResponseEntity<Resource> pdf(@PathVariable String row) {
        byte[] bytes = ("%PDF\0\u00ff" + run(row)).getBytes(StandardCharsets.ISO_8859_1);
        return ResponseEntity.ok()
                .contentType(MediaType.APPLICATION_PDF)
                .header("Content-Disposition", "attachment; filename=a.pdf")
                .body(new InputStreamResource(new ByteArrayInputStream(bytes)));
    }

    @PostMapping("/csv")
    @Idempotent(required = false)
    void csv(@PathVariable String row, HttpServletResponse response) throws IOException {
        response.setStatus(203);
        response.setContentType("text/csv;charset=GBK");
        response.setLocale(Locale.CHINA);
        response.setHeader("X-Own", "set");
        response.getWriter().write("订单," + run(row));
        response.flushBuffer();
        Pause.point(row);
    }

    @PostMapping("/redirect")
    @Idempotent(required = false)
    String redirect(@PathVariable String row) {
        return "redirect:/orders/" + run(row);
    }

    @PostMapping("/send-redirect")
    @Idempotent(required = false)
    void sendRedirect(@PathVariable String row, HttpServletResponse response) throws IOException {
        response.sendRedirect("/orders/" + run(row));
    }

    @PostMapping("/view")
    @Idempotent(required = false)
    ModelAndView view(@PathVariable String row) {
        View page = (model, request, response) -> {
            response.setContentType("text/html;charset=UTF-8");
            response.getWriter().write("<p>订单 " + model.get("row"));
        };
        return new ModelAndView(page, Map.of("row", run(row)));
    }

    @PostMapping("/forward")
    @Idempotent(required = false)
    String forward(@PathVariable String row) {
        return "forward:/" + run(row) + "/page";
    }

    @PostMapping("/forward-by-hand")
    @Idempotent(required = false)
    void forwardByHand(@PathVariable String row, HttpServletRequest request, HttpServletResponse response)
            throws ServletException, IOException {
        request.getRequestDispatcher("/" + run(row) + "/page").forward(request, response);
    }

    @PostMapping("/forwarded")
    String toGuarded(@PathVariable String row) {
        return "forward:/" + row + "/created";
    }

    @PostMapping("/page")
    @ResponseBody
    Map<String, String> page(@PathVariable String row) {
        return Map.of("page", row);
    }

    @PostMapping("/callable")
    @Idempotent(required = false)
    @ResponseBody
    Callable<String> callable(@PathVariable String row) {
        return () -> slowly(row);
    }

    @PostMapping("/future")
    @Idempotent(required = false)
    CompletableFuture<ResponseEntity<String>> future(@PathVariable String row) {
        return CompletableFuture.supplyAsync(
                () -> ResponseEntity.status(201).body(slowly(row)), task -> new Thread(task).start());
    }

    @PostMapping("/finished-future")
    @Idempotent(required = false)
    @ResponseBody
    CompletableFuture<String> finishedFuture(@PathVariable String row) {
        return CompletableFuture.completedFuture(run(row));
    }

    @PostMapping("/deferred")
    @Idempotent(required = false)
    @ResponseBody
    DeferredResult<String> deferred(@PathVariable String row) {
        DeferredResult<String> result = new DeferredResult<>();
        new Thread(() -> result.setResult(slowly(row))).start();
        return result;
    }

    @PostMapping("/streaming")
    @Idempotent(required = false)
    ResponseEntity<StreamingResponseBody> streaming(@PathVariable String row) {
        return ResponseEntity.ok()
                .contentType(MediaType.TEXT_PLAIN)
                .body(out -> out.write(slowly(row).getBytes(StandardCharsets.UTF_8)));
    }

    @PostMapping("/events")
    @Idempotent(required = false)
    SseEmitter events(@PathVariable String row) throws IOException {
        SseEmitter events = new SseEmitter();
        events.send(run(row));
        events.complete();
        return events;
    }

    private String slowly(String row) {
        Pause.point(row);
        return run(row);
    }

    @PostMapping("/by-hand")
    @Idempotent
    void asynchronousByHand(@PathVariable String row, HttpServletRequest request, HttpServletResponse response) {
        AsyncContext async = request.startAsync();
        async.start(() -> {
            ((HttpServletResponse) async.getResponse()).setHeader("X-Own", run(row));
            async.complete();
        });
    }

    @PostMapping("/cookie")
    @Idempotent
    String cookie(@PathVariable String row, HttpServletResponse response, RedirectAttributes flash) {
        response.addCookie(new Cookie("secret", run(row)));
        flash.addFlashAttribute("placed", true);
        return "redirect:/orders/" + row;
    }

    @PostMapping("/wrapped")
    @Idempotent
    @ResponseBody
    Wrapped wrapped(@PathVariable String row) {
        return new Wrapped(run(row));
    }

    @PostMapping("/large")
    @Idempotent
    @ResponseBody
    String large(@PathVariable String row, @RequestParam int size) {
        run(row);
        return "x".repeat(size);
    }

    @PostMapping("/unwritable")
    @Idempotent
    @ResponseBody
    Unwritable unwritable(@PathVariable String row) {
        return new Unwritable(run(row));
    }

    @PostMapping("/cut-off")
    @Idempotent(required = false)
    @ResponseBody
    String cutOff() {
        throw new IllegalStateException(new EOFException("The database or a gateway has hung up"));
    }

    @PostMapping("/send-error")
    @Idempotent
    void sendError(@PathVariable String row, HttpServletResponse response) throws IOException {
        response.sendError(410, run(row));
    }

    @PostMapping("/commit-fails")
    @Idempotent
    void commitFails(@PathVariable String row, HttpServletResponse response) throws IOException {
        response.sendRedirect("/orders/" + run(row));
        failCommit();
    }

    @PostMapping("/commit-fails-after-rendering")
    @Idempotent
    ResponseEntity<Map<String, String>> commitFailsAfterRendering(@PathVariable String row) {
        failCommit();
        return created(row);
    }

    private static void failCommit() {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void beforeCommit(boolean readOnly) {
                throw new IllegalStateException("No commit");
            }
        });
    }

    @PostMapping("/commits-then-refuses")
    @Idempotent
    @Transactional(noRollbackFor = ResponseStatusException.class)
    void commitsThenRefuses(@PathVariable String row) {
        throw new ResponseStatusException(HttpStatus.CONFLICT, run(row));
    }

    @PostMapping("/callable-fails")
    @Idempotent
    @Transactional(readOnly = true)
    @ResponseBody
    Callable<String> callableFails(@PathVariable String row, @RequestParam boolean commit) {
        return () -> {
            transactions.executeWithoutResult(status -> {
                run(row);
                if (!commit) {
                    status.setRollbackOnly();
                }
            });
            throw new IllegalStateException("Failed on another thread");
        };
    }

    @PostMapping("/times-out")
    @Idempotent
    @Transactional(readOnly = true)
    @ResponseBody
    DeferredResult<String> timesOut(@PathVariable String row) {
        return new DeferredResult<>(50L, "still working on " + row);
    }

    /** The envelope that many applications put around every body. */
    @ControllerAdvice
    static class Envelope implements ResponseBodyAdvice<Object> {
        @Override
        public boolean supports(MethodParameter type, Class<? extends HttpMessageConverter<?>> converter) {
            return type.getParameterType() == Wrapped.class;
        }

        @Override
        public Object beforeBodyWrite(
                Object body,
                MethodParameter type,
                MediaType mediaType,
                Class<? extends HttpMessageConverter<?>> converter,
                ServerHttpRequest request,
                ServerHttpResponse response) {
            return Map.of("data", body, "stamp", Keys.fresh());
        }
    }
}
