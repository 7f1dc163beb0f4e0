package io.idem.jdbc;

import com.alibaba.druid.pool.DruidPooledConnection;
import com.alibaba.druid.proxy.jdbc.ConnectionProxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.jdbc.datasource.AbstractDriverBasedDataSource;
import org.springframework.util.ClassUtils;

/** What idem knows about kinds of data source. */
final class Pools {

    private static final boolean DRUID = Connections.isPresent("com.alibaba.druid.pool.DruidPooledConnection");

    /** Pools and drivers, which connect to one database. */
    private static final Pattern PLAIN = Pattern.compile("(com\\.zaxxer\\.hikari|org\\.apache"
            + "\\.(commons\\.dbcp2|tomcat\\.jdbc|tomcat\\.dbcp|derby|shardingsphere)|com\\.mchange|oracle|io\\.agroal|org"
            + "\\.(postgresql|mariadb|h2|hsqldb|sqlite)|com\\.(mysql|microsoft\\.sqlserver)|org\\.springframework\\.jdbc"
            + "\\.datasource\\.embedded)\\..*|com\\.alibaba\\.druid\\.pool\\.DruidDataSource");

    /** Wrappers and routers that pass on whatever their target gives. */
    private static final Pattern PASSING = Pattern.compile("(org\\.springframework\\.jdbc|com\\.baomidou)\\..*\\.("
            + "DelegatingDataSource|LazyConnectionDataSourceProxy|TransactionAwareDataSourceProxy|AbstractRoutingDataSource"
            + "|ItemDataSource)");

    private enum Kind {
        PLAIN,
        PASSING,
        UNKNOWN
    }

    /** By whose {@code getConnection} it has: a subclass may choose a tenant's schema there. */
    private static final ClassValue<Kind> KIND = new ClassValue<>() {
        @Override
        protected Kind computeValue(Class<?> type) {
            Class<?> own = ClassUtils.getUserClass(type);
            if (AbstractDriverBasedDataSource.class.isAssignableFrom(own)) {
                // A subclass has several places in which to choose.
                return own.getName().startsWith("org.springframework.") ? Kind.PLAIN : Kind.UNKNOWN;
            }
            String name = ClassUtils.getMethod(own, "getConnection")
                    .getDeclaringClass()
                    .getName();
            return PLAIN.matcher(name).matches()
                    ? Kind.PLAIN
                    : PASSING.matcher(name).matches() ? Kind.PASSING : Kind.UNKNOWN;
        }
    };

    private Pools() {}

    /** Whether nothing between here and the driver can choose another database or schema without idem's knowing. */
    static boolean isTransparent(@Nullable DataSource source) {
        if (source instanceof Advised proxy) {
            return Stream.of(proxy.getAdvisors())
                            .allMatch(each ->
                                    each.getAdvice().getClass().getName().startsWith("io.idem.internal."))
                    && isTransparent((DataSource) AopProxyUtils.getSingletonTarget(proxy));
        }
        Kind kind = source == null ? Kind.UNKNOWN : KIND.get(source.getClass());
        if (source == null || kind != Kind.PASSING) {
            return kind == Kind.PLAIN;
        }
        DataSource wrapped = Router.wrappedBy(source);
        Router router = Router.of(source);
        return isTransparent(wrapped != null || router == null ? wrapped : router.current());
    }

    /**
     * The connection beneath Druid's filters. Their SQL parser knows neither savepoints beside a statement nor MariaDB's
     * blocks, and idem's statements are constants whose values are all bound.
     */
    static Connection pastFilters(Connection connection) throws SQLException {
        return DRUID ? Druid.beneath(connection) : connection;
    }

    /** Apart, so that Druid stays optional. */
    private static final class Druid {

        static Connection beneath(Connection connection) throws SQLException {
            return connection.isWrapperFor(DruidPooledConnection.class)
                            && connection.unwrap(DruidPooledConnection.class).getConnection()
                                    instanceof ConnectionProxy filtered
                    ? filtered.getRawObject()
                    : connection;
        }
    }
}
