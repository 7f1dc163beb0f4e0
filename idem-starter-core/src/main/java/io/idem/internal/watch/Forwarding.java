package io.idem.internal.watch;

import java.util.regex.Pattern;
import org.springframework.beans.BeanUtils;
import org.springframework.cglib.proxy.Callback;
import org.springframework.cglib.proxy.Dispatcher;
import org.springframework.cglib.proxy.Enhancer;
import org.springframework.cglib.proxy.Factory;
import org.springframework.cglib.proxy.InvocationHandler;

/**
 * A generated class that forwards most methods with a plain call. Unguarded code makes dozens of JDBC calls in a request,
 * and a reflective proxy for each of them slows it by several per cent.
 */
final class Forwarding {

    /** Gives the target, and takes the methods that are not forwarded. */
    interface Watcher extends Dispatcher, InvocationHandler {}

    /** Gives the generated classes their package. */
    public static class Base {}

    private final Factory prototype;

    Forwarding(Class<?>[] interfaces, Pattern watchedMethods) {
        Enhancer enhancer = new Enhancer();
        enhancer.setSuperclass(Base.class);
        enhancer.setInterfaces(interfaces);
        enhancer.setCallbackFilter(
                method -> watchedMethods.matcher(method.getName()).matches() ? 1 : 0);
        enhancer.setCallbackTypes(new Class<?>[] {Dispatcher.class, InvocationHandler.class});
        prototype = (Factory) BeanUtils.instantiateClass((Class<?>) enhancer.createClass());
    }

    Object to(Watcher watcher) {
        return prototype.newInstance(new Callback[] {watcher, watcher});
    }
}
