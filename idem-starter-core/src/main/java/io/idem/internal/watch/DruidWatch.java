package io.idem.internal.watch;

import com.alibaba.druid.filter.FilterAdapter;
import com.alibaba.druid.filter.FilterChain;
import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.proxy.jdbc.ConnectionProxy;
import com.alibaba.druid.proxy.jdbc.ConnectionProxyImpl;
import java.sql.SQLException;
import java.util.Properties;
import javax.sql.DataSource;

/** Goes between Druid and the driver, as one of the pool's filters. */
final class DruidWatch {

    private DruidWatch() {}

    /** False for another kind of data source, and for a pool that has connections already. */
    static boolean install(DataSource source, Statements statements) {
        if (!(source instanceof DruidDataSource pool) || pool.isInited()) {
            return false;
        }
        return pool.getProxyFilters().add(new FilterAdapter() {
            @Override
            public ConnectionProxy connection_connect(FilterChain chain, Properties settings) throws SQLException {
                ConnectionProxy opened = chain.connection_connect(settings);
                ConnectionProxy watched = new ConnectionProxyImpl(
                        opened.getDirectDataSource(),
                        WatchedConnection.around(opened.getRawObject(), statements),
                        settings,
                        opened.getId());
                watched.getAttributes().putAll(opened.getAttributes());
                return watched;
            }
        });
    }
}
