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
 * Forwards a request while its response is held. After a forward, Tomcat 11 unwraps the response and closes the real
 * response, which would lose the held body. Tomcat cannot unwrap a proxy, so the response is passed as a proxy.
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
