package io.idem.testservers;

/** A running server, in a child process or in a container. */
interface Server extends AutoCloseable {

    String host();

    int port();

    /** Ends the server without a chance to save anything. */
    void kill();

    /** Starts a killed server on the same port and files, and waits until it is ready. */
    void startAgain();

    void freeze();

    void thaw();

    /** Ends the server and deletes its files. */
    @Override
    void close();
}
