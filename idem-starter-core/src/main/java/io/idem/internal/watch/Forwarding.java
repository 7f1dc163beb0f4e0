package io.idem.internal.watch;

import io.idem.internal.reflection.PrivateMember;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.sql.Wrapper;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.cglib.proxy.Callback;
import org.springframework.cglib.proxy.Dispatcher;
import org.springframework.cglib.proxy.Enhancer;
import org.springframework.cglib.proxy.Factory;
import org.springframework.cglib.proxy.InvocationHandler;
import org.springframework.cglib.proxy.NoOp;
import org.springframework.objenesis.SpringObjenesis;
import org.springframework.objenesis.instantiator.ObjectInstantiator;
import org.springframework.util.ClassUtils;

/**
 * A generated class that stands in for a JDBC driver's class, and forwards most methods with a plain call. Unguarded code makes
 * dozens of JDBC calls in a request, and a reflective proxy for each call slows the request by several per cent.
 *
 * <p>The generated class extends the driver's class where it can. A pool answers {@code unwrap} with the object beneath the
 * pool, without asking that object, and the application then casts the answer to the driver's class.
 */
final class Forwarding {

    /** Gives the target, and takes the methods that are not forwarded. */
    interface Watcher extends Dispatcher, InvocationHandler {

        @Override
        Object loadObject();

        /** Takes a method that JDBC does not have, and with which the driver may do anything. */
        @Nullable
        Object invokeDriversOwn(Object proxy, Method method, Object[] arguments) throws Throwable;
    }

    /** The superclass of a stand-in when none of the driver's classes can be extended. */
    public static class Base {}

    /** Marks a stand-in, so that a connection which a router hands on is not watched twice. */
    public interface Watched {}

    // The positions of the generated class's callbacks.
    private static final int FORWARDED = 0;
    private static final int WATCHED = 1;
    private static final int DRIVERS_OWN = 2;
    private static final int NOT_PUBLIC = 3;

    private static final ClassLoader LOADER = Forwarding.class.getClassLoader();
    private static final Pattern GETTER = Pattern.compile("(get|is)[A-Z].*");
    private static final Pattern ACCESSOR = Pattern.compile("(get|is|set)[A-Z].*");

    private final Class<?> api;
    private final Pattern watchedMethods;
    private final ObjectInstantiator<?> instantiator;

    /** The driver's class, if it has final getters. A final getter cannot be forwarded, and reads the stand-in's own fields. */
    private final @Nullable Class<?> fieldsToCopy;

    /** @param api the JDBC interface that declares all the standard methods of such an object */
    Forwarding(Class<?> driversClass, Class<?> api, Pattern watchedMethods) {
        this.api = api;
        this.watchedMethods = watchedMethods;
        Class<?> parent = Stream.<Class<?>>iterate(
                        ClassUtils.getUserClass(driversClass), Objects::nonNull, Class::getSuperclass)
                .filter(this::isExtensible)
                .findFirst()
                .orElse(Base.class);
        Class<?> generated;
        try {
            generated = generate(parent, driversClass);
        } catch (RuntimeException | LinkageError e) {
            LoggerFactory.getLogger(Forwarding.class).debug("idem cannot extend {}", parent, e);
            parent = Base.class;
            generated = generate(parent, driversClass);
        }
        instantiator = new SpringObjenesis().getInstantiatorOf(generated);
        fieldsToCopy = finalMethodsOf(parent).isEmpty() ? null : parent;
    }

    Object to(Watcher watcher) {
        Factory standIn = (Factory) instantiator.newInstance();
        InvocationHandler driversOwn = watcher::invokeDriversOwn;
        standIn.setCallbacks(new Callback[] {watcher, watcher, driversOwn, NoOp.INSTANCE});
        if (fieldsToCopy != null) {
            PrivateMember.copyFields(fieldsToCopy, watcher.loadObject(), standIn);
        }
        return standIn;
    }

    private Class<?> generate(Class<?> parent, Class<?> driversClass) {
        Enhancer enhancer = new Enhancer();
        enhancer.setSuperclass(parent);
        enhancer.setClassLoader(LOADER);
        enhancer.setContextClass(Forwarding.class);
        // The class goes in idem's package, since a driver's jar may be signed or sealed.
        enhancer.setNamingPolicy((prefix, source, key, isTaken) -> Stream.iterate(0, number -> number + 1)
                .map(number -> Forwarding.class.getName() + "$$" + parent.getSimpleName() + number)
                .filter(name -> !isTaken.evaluate(name))
                .findFirst()
                .orElseThrow());
        enhancer.setInterfaces(Stream.concat(
                        Stream.of(Watched.class),
                        ClassUtils.getAllInterfacesForClassAsSet(driversClass, LOADER).stream())
                .filter(each -> isAccessible(each) && each != Factory.class)
                .distinct()
                .toArray(Class<?>[]::new));
        enhancer.setCallbackFilter(this::callbackFor);
        enhancer.setCallbackTypes(
                new Class<?>[] {Dispatcher.class, InvocationHandler.class, InvocationHandler.class, NoOp.class});
        return enhancer.createClass();
    }

    private int callbackFor(Method method) {
        if (!Modifier.isPublic(method.getModifiers())) {
            return NOT_PUBLIC;
        }
        if (isStandard(method)) {
            return watchedMethods.matcher(method.getName()).matches() ? WATCHED : FORWARDED;
        }
        return isSetting(method) || makesValue(method) ? FORWARDED : DRIVERS_OWN;
    }

    private boolean isStandard(Method method) {
        return ClassUtils.hasMethod(api, method.getName(), method.getParameterTypes())
                || ClassUtils.hasMethod(Object.class, method.getName(), method.getParameterTypes());
    }

    /** A setting's accessor, such as {@code getBackendPID}, takes no text that could be SQL, and gives no object that could send any. */
    private static boolean isSetting(Method method) {
        return ACCESSOR.matcher(method.getName()).matches()
                && Stream.of(method.getParameterTypes()).allMatch(Forwarding::isPlain)
                && (isPlain(method.getReturnType()) || method.getReturnType() == String.class);
    }

    private static boolean isPlain(Class<?> type) {
        return type.isPrimitive() || type.isEnum();
    }

    /** Whether the method only makes a value for a parameter, as {@code createArrayOf} does. */
    private static boolean makesValue(Method method) {
        Class<?> result = method.getReturnType();
        return result.getPackageName().equals("java.sql") && !Wrapper.class.isAssignableFrom(result);
    }

    private boolean isExtensible(Class<?> type) {
        List<Method> finals = finalMethodsOf(type);
        return Wrapper.class.isAssignableFrom(type)
                && isAccessible(type)
                && ClassUtils.isVisible(type, LOADER)
                && !Modifier.isFinal(type.getModifiers())
                && (finals.isEmpty() || type.getModule().isOpen(type.getPackageName(), Forwarding.class.getModule()))
                && finals.stream()
                        .allMatch(method -> !isStandard(method)
                                && GETTER.matcher(method.getName()).matches()
                                && !Wrapper.class.isAssignableFrom(method.getReturnType()));
    }

    private static List<Method> finalMethodsOf(Class<?> type) {
        return Stream.of(type.getMethods())
                .filter(method -> method.getDeclaringClass() != Object.class
                        && Modifier.isFinal(method.getModifiers())
                        && !Modifier.isStatic(method.getModifiers()))
                .toList();
    }

    private static boolean isAccessible(Class<?> type) {
        return Modifier.isPublic(type.getModifiers()) && type.getModule().isExported(type.getPackageName());
    }
}
