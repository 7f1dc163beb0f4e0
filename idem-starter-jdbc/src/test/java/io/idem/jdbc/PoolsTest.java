package io.idem.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.pool.ha.HighAvailableDataSource;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

class PoolsTest {

    @Test
    void aSourceThatMayChooseAnotherDatabaseIsNotTakenForItsPlainRelative() {
        assertThat(Pools.isTransparent(new DruidDataSource())).isTrue();
        assertThat(Pools.isTransparent(new HighAvailableDataSource())).isFalse();
        assertThat(Pools.isTransparent(new DriverManagerDataSource())).isTrue();
        assertThat(Pools.isTransparent(new DriverManagerDataSource() {})).isFalse();
    }
}
