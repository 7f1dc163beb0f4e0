-- For Oracle 12.2 and later, where an empty value is NULL. Times are in UTC.
-- A running record whose lease_until has passed is in doubt. In a done record, lease_until is the time at which the call ended.
CREATE TABLE idem_record (
    id          RAW(32)            NOT NULL PRIMARY KEY,
    format      NUMBER(5)          NOT NULL,
    state       VARCHAR2(7 CHAR)   NOT NULL,
    owner       RAW(16)            NOT NULL,
    fingerprint RAW(16)            NOT NULL,
    audience    RAW(64),
    namespace   VARCHAR2(255 CHAR),
    operation   VARCHAR2(255 CHAR),
    idem_key    VARCHAR2(255 CHAR),
    caller      VARCHAR2(255 CHAR),
    trace_id    VARCHAR2(255 CHAR),
    created_at  TIMESTAMP(6)       NOT NULL,
    lease_until TIMESTAMP(6)       NOT NULL,
    expires_at  TIMESTAMP(6)       NOT NULL,
    result      BLOB
);
CREATE INDEX idem_record_expiry ON idem_record (expires_at);
CREATE INDEX idem_record_running ON idem_record (state, lease_until);
