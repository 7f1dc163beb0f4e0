package io.idem.internal.watch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SqlTest {

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            INSERT INTO payment (a) VALUES (?)                                    | payment
            insert into "Shop"."Order Lines" values (1) returning id              | shop.orderlines
            /* update x */ INSERT IGNORE `audit` SET a = 'update y set z'         | audit
            INSERT INTO a VALUES (1) ON DUPLICATE KEY UPDATE n = n + 1            | a
            INSERT INTO a VALUES (1) ON CONFLICT (id) DO UPDATE SET n = 1         | a
            UPDATE ONLY stock SET n = replace(n, 1, 2)                            | stock
            UPDATE 订单 SET n = 1                                                 | 订单
            DELETE FROM cart WHERE id IN (SELECT id FROM old FOR UPDATE)          | cart
            DELETE c FROM cart c                                                  | delete
            MERGE INTO a USING b ON 1 = 1 WHEN MATCHED THEN UPDATE SET n = 1      | a
            WITH moved AS (DELETE FROM a RETURNING *) INSERT INTO b TABLE moved   | a b
            WITH x AS (UPDATE a SET n = 1 RETURNING n) SELECT * FROM x            | a
            SELECT id FROM FINAL TABLE (INSERT INTO a VALUES (1))                 | a
            SELECT * INTO copy FROM a                                             | copy
            select transfer(?)                                                    | transfer
            SELECT bank.transfer(?, now()) FROM DUAL                              | bank.transfer
            select transfer(?, (select count(*) from a))                          | transfer
            select transfer(?, extract(year from now()))                          | transfer
            select transfer(id, 1) from account where name = ?                    | transfer
            with x as (select transfer(?)) select * from x                        | transfer
            select transaction_post(?)                                            | transaction_post
            select * from transfer(?)                                             | transfer
            {call transfer(?)}                                                    | transfer
            {? = call transfer(?)}                                                | transfer
            CALL settle                                                           | call
            SELECT 1; UPDATE a SET n = 1                                          | a
            SET STATEMENT max_statement_time=1 FOR UPDATE a SET n = 1             | a
            DO $$ BEGIN PERFORM 1; END $$                                         | do
            BEGIN transfer(1); END                                                | transfer end
            CREATE TABLE IF NOT EXISTS t AS SELECT 1                              | create
            """)
    void aWriteNamesWhatItWrites(String sql, String writes) {
        assertThat(String.join(" ", Sql.of(sql).writes())).isEqualTo(writes);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM a WHERE note = 'insert into b' FOR UPDATE",
                "select a.update_time, \"update\" from a for no key update skip locked",
                "-- delete from a\n(select 1) union (select 2)",
                "SELECT *\nFROM a FOR\n  UPDATE NOWAIT",
                "WITH x AS (SELECT format_name(n) FROM a) SELECT * FROM x JOIN unnest(?) u ON true",
                "select nextval('order_seq')",
                "select next value for order_seq",
                "SELECT LAST_INSERT_ID()",
                "select exists (select 1 from a)",
                "select exists (select 1 from a where n between (1) and (2))",
                "select format_name(n), id from a where extract(year from age(born)) > 1",
                "select group_concat(n order by id) from a",
                "select count(*) from (select distinct(n) from a) t",
                "select pg_advisory_xact_lock(?)",
                "DO RELEASE_LOCK(?)",
                "SELECT n INTO @n FROM a",
                "update order_seq set next_val= ? where next_val=?",
                "SET LOCAL statement_timeout = 100",
                "SHOW TABLES"
            })
    void aReadWritesNothing(String sql) {
        assertThat(Sql.of(sql).writes()).isEmpty();
    }

    @Test
    void onlyOnePlainStatementIsDoneWholeOrNotAtAll() {
        assertThat(Sql.of("INSERT INTO a VALUES (';');").isSingle()).isTrue();
        assertThat(Sql.of("INSERT INTO a VALUES (1); INSERT INTO a VALUES (2)").isSingle())
                .isFalse();
        assertThat(Sql.of("CALL settle()").isSingle()).isFalse();
    }

    @Test
    void aVeryLongStatementIsRead() {
        assertThat(Sql.of("INSERT INTO a VALUES " + "('it''s', 1), ".repeat(100_000) + "('', 0)")
                        .writes())
                .containsExactly("a");
    }

    @ParameterizedTest
    @CsvSource({
        "search.example/query, true",
        "POST search.example:8443/query, true",
        "https://SEARCH.example/query/, true",
        "/query, true",
        "*.example/*, true",
        "**/query, true",
        "search.example, false",
        "search.example:80/query, false",
        "/q, false"
    })
    void aUrlPatternWorksAsPeopleWriteIt(String pattern, boolean matches) {
        String target = Harmless.targetOf("https://user:secret@search.example:8443/query?card=4111#top");

        assertThat(target).isEqualTo("search.example:8443/query");
        assertThat(new Harmless(List.of(pattern), List.of()).isUrl(target)).isEqualTo(matches);
    }

    @ParameterizedTest
    @CsvSource({"audit_log, true", "AUDIT_*, true", "`shop`.audit_log, true", "other.audit_log, false", "audit, false"})
    void soDoesATablePattern(String pattern, boolean matches) {
        assertThat(new Harmless(List.of(), List.of(pattern)).isTable("shop.audit_log"))
                .isEqualTo(matches);
    }

    @Test
    void endCommitsUnlessItClosesABlock() {
        assertThat(List.of("END", "end work;", "BEGIN; UPDATE a SET b = 1; END"))
                .allMatch(text -> Sql.of(text).commits());
        assertThat(List.of(
                        "BEGIN NOT ATOMIC UPDATE a SET b = 1; END",
                        "BEGIN pay(1); END;",
                        "SELECT CASE WHEN a THEN 1 END"))
                .noneMatch(text -> Sql.of(text).commits());
    }
}
