package io.idem.internal.servlet;

import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.reflect.Proxy;
import org.springframework.aop.support.AopUtils;

/**
 * Forwards while a response is held. After a forward, Tomcat 11 unwraps the response and shuts the real one, which would
 * lose the held body. It cannot unwrap a proxy.
 */
record HeldDispatcher(RequestDispatcher container) implements RequestDispatcher {

    @Override
    public void forward(ServletRequest request, ServletResponse response) throws ServletException, IOException {
        container.forward(request, (ServletResponse) Proxy.newProxyInstance(
                HttpServletResponse.class.getClassLoader(),
                new Class<?>[] {HttpServletResponse.class},
                (proxy, method, arguments) -> AopUtils.invokeJoinpointUsingReflection(response, method, arguments)));
    }

    @Override
    public void include(ServletRequest request, ServletResponse response) throws ServletException, IOException {
        container.include(request, response);
    }
}
