package io.idem.testservers;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A loopback port that forwards to a server, and fails as a network does when it is told to. */
public final class TcpProxy implements AutoCloseable {

    private record Listener(ServerSocket socket, Thread thread) {}

    private volatile InetSocketAddress target;
    private final int port = Ports.free();
    private final Faults faults = new Faults();
    private final Set<ProxyConnection> connections = ConcurrentHashMap.newKeySet();
    private final AtomicInteger roundTrips = new AtomicInteger();
    private @Nullable Listener listener;

    private TcpProxy(InetSocketAddress target) {
        this.target = target;
    }

    public static TcpProxy to(String host, int port) {
        TcpProxy proxy = new TcpProxy(new InetSocketAddress(host, port));
        proxy.accept();
        return proxy;
    }

    public String host() {
        return Ports.LOOPBACK;
    }

    public int port() {
        return port;
    }

    /** How often the clients have begun a request after a reply, since this was last asked. */
    public int takeRoundTrips() {
        return roundTrips.getAndSet(0);
    }

    /** Sends new connections to another server, as a load balancer does after a failover. */
    public void redirect(String host, int port) {
        target = new InetSocketAddress(host, port);
    }

    /** Closes all open connections. New ones are still accepted. */
    public void cut() {
        connections.forEach(ProxyConnection::cut);
    }

    /** Refuses new connections. Open ones go on until {@link #cut()}. */
    public synchronized void refuse() {
        if (listener != null) {
            Unchecked.run(listener.socket()::close);
            // The port stays bound until the thread has left accept().
            Unchecked.run(listener.thread()::join);
            listener = null;
        }
    }

    /** Accepts new connections again, on the same port. */
    public synchronized void accept() {
        if (listener == null) {
            ServerSocket socket = Unchecked.get(ServerSocket::new);
            Unchecked.run(() -> socket.bind(new InetSocketAddress(host(), port), 512));
            Thread thread = new Thread(() -> serve(socket), "tcp-proxy-" + port);
            thread.setDaemon(true);
            thread.start();
            listener = new Listener(socket, thread);
        }
    }

    /** Delays each piece of every reply. Zero ends the delay. */
    public void delayReplies(Duration delay) {
        faults.delayReplies(delay);
    }

    /** Lets nothing through in either direction, not even a close, while connections stay open. */
    public void hold() {
        faults.hold();
    }

    /** Delivers what was held, and lets traffic flow again. */
    public void resume() {
        faults.resume();
    }

    /**
     * Forwards the next request that contains the text, and cuts its connection in place of the reply: the server has
     * acted and the client cannot know. A client that pipelines may be cut at the reply to an earlier request.
     */
    public Trigger dropReplyTo(String text) {
        return faults.arm(new Trigger(text, true));
    }

    /** Cuts the connection of the next request that contains the text, without forwarding it. */
    public Trigger dropRequest(String text) {
        return faults.arm(new Trigger(text, false));
    }

    @Override
    public void close() {
        refuse();
        cut();
        resume();
    }

    private void serve(ServerSocket socket) {
        try {
            while (true) {
                ProxyConnection connection = new ProxyConnection(socket.accept(), faults, roundTrips::incrementAndGet);
                connections.removeIf(ProxyConnection::isCut);
                connections.add(connection);
                connection.start(target);
            }
        } catch (IOException e) {
            if (!socket.isClosed()) {
                throw new IllegalStateException("The proxy stopped accepting connections", e);
            }
        }
    }
}
