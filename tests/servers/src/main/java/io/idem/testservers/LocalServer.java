package io.idem.testservers;

import java.util.List;

/** A server in a child process. */
final class LocalServer implements Server {

    private final List<String> command;
    private final TempFolder folder;
    private final int port;
    private final String readyLine;
    private final String stopSignal;
    private volatile ChildProcess process;

    LocalServer(List<String> command, TempFolder folder, int port, String readyLine, String stopSignal) {
        this.command = command;
        this.folder = folder;
        this.port = port;
        this.readyLine = readyLine;
        this.stopSignal = stopSignal;
        this.process = launch();
    }

    private ChildProcess launch() {
        ChildProcess started = new ChildProcess(command, folder.path(), folder.resolve("server.log"), stopSignal);
        // An open port could be someone else's; the log cannot.
        started.awaitLine(readyLine, ChildProcess.PATIENCE);
        return started;
    }

    @Override
    public String host() {
        return Ports.LOOPBACK;
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public void kill() {
        process.close();
    }

    @Override
    public void startAgain() {
        process = launch();
    }

    @Override
    public void freeze() {
        process.signal("STOP");
    }

    @Override
    public void thaw() {
        process.signal("CONT");
    }

    @Override
    public void close() {
        process.close();
        folder.close();
    }
}
