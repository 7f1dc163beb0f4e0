package io.idem.testservers;

import java.util.List;
import java.util.Map;

/** Redis masters with a replica each, on loopback. */
public interface RedisGroup extends AutoCloseable {

    /** Returns the settings that point a Spring Boot application at the group. */
    Map<String, String> properties();

    /** Kills the first master, and waits until the group has noticed and promoted its replica. It can be done once. */
    void failOver();

    /** Has the group promote a master's replica while that master goes on, and waits until it has. */
    void switchOver();

    /** How many keys each master has. After a failover, the promoted replica is the first. */
    List<Long> keysPerMaster();

    @Override
    void close();
}
