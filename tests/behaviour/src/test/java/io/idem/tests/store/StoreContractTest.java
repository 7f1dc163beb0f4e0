package io.idem.tests.store;

import io.idem.tests.support.Setup;
import java.util.Map;
import org.junit.jupiter.api.Nested;

class StoreContractTest {

    abstract static class On extends StoreContract {
        private final Setup setup;

        On(Setup setup) {
            this.setup = setup;
        }

        @Override
        protected Map<String, String> stores() {
            return setup.fresh();
        }
    }

    @Nested
    class Memory extends On {
        Memory() {
            super(Setup.MEMORY);
        }
    }

    @Nested
    class H2 extends On {
        H2() {
            super(Setup.H2);
        }
    }

    @Nested
    class Postgres extends On {
        Postgres() {
            super(Setup.POSTGRES);
        }
    }

    @Nested
    class MariaDb extends On {
        MariaDb() {
            super(Setup.MARIADB);
        }
    }

    @Nested
    class MySqlDialectOnMariaDb extends On {
        MySqlDialectOnMariaDb() {
            super(Setup.MYSQL_DIALECT);
        }
    }

    @Nested
    class Redis extends On {
        Redis() {
            super(Setup.REDIS);
        }
    }

    @Nested
    class RedisBeforeATable extends On {
        RedisBeforeATable() {
            super(Setup.BOTH);
        }
    }
}
