package io.idem.testservers;

import com.github.dockerjava.api.DockerClient;
import java.util.List;
import java.util.Map;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;

/** A server in a container. */
final class DockerServer implements Server {

    private final GenericContainer<?> container;
    private final String readyLine;
    private final int port = Ports.free();

    /** Whether a Docker engine answers, unless IDEM_TEST_SERVERS=local asks for child processes. */
    static boolean available() {
        return Engine.ANSWERS;
    }

    DockerServer(
            String image, int innerPort, Map<String, String> environment, List<String> arguments, String readyLine) {
        this.readyLine = readyLine;
        container = new GenericContainer<>(image);
        container.setExposedPorts(List.of(innerPort));
        // A port that Docker picks would change with every restart.
        container.setPortBindings(List.of(port + ":" + innerPort));
        environment.forEach(container::addEnv);
        container.setCommand(arguments.toArray(String[]::new));
        container.setWaitStrategy(Wait.forListeningPort().withStartupTimeout(ChildProcess.PATIENCE));
        container.start();
        AtExit.close(this);
        awaitReadyLines(1);
    }

    @Override
    public String host() {
        return container.getHost();
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public void kill() {
        if (container.isRunning()) {
            docker().killContainerCmd(container.getContainerId()).exec();
            docker().waitContainerCmd(container.getContainerId()).start().awaitStatusCode();
        }
    }

    @Override
    public void startAgain() {
        long before = readyLines();
        docker().startContainerCmd(container.getContainerId()).exec();
        awaitReadyLines(before + 1);
    }

    @Override
    public void freeze() {
        docker().killContainerCmd(container.getContainerId()).withSignal("STOP").exec();
    }

    @Override
    public void thaw() {
        docker().killContainerCmd(container.getContainerId()).withSignal("CONT").exec();
    }

    @Override
    public void close() {
        container.stop();
    }

    private DockerClient docker() {
        return container.getDockerClient();
    }

    private long readyLines() {
        return container
                .getLogs()
                .lines()
                .filter(line -> line.contains(readyLine))
                .count();
    }

    private void awaitReadyLines(long count) {
        long start = System.nanoTime();
        while (readyLines() < count) {
            if (System.nanoTime() - start > ChildProcess.PATIENCE.toNanos()) {
                throw new IllegalStateException("The container did not get ready. Its output:\n" + container.getLogs());
            }
            Unchecked.run(() -> Thread.sleep(100));
        }
    }

    private static final class Engine {
        static final boolean ANSWERS = !"local".equals(System.getenv("IDEM_TEST_SERVERS"))
                && DockerClientFactory.instance().isDockerAvailable();
    }
}
