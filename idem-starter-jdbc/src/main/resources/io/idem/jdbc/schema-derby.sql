-- For Derby. Times are in UTC.
-- A running record whose lease_until has passed is in doubt. In a done record, lease_until is the time at which the call ended.
CREATE TABLE idem_record (
    id          VARCHAR(32) FOR BIT DATA NOT NULL PRIMARY KEY,
    format      SMALLINT                 NOT NULL,
    state       VARCHAR(7)               NOT NULL,
    owner       VARCHAR(16) FOR BIT DATA NOT NULL,
    fingerprint VARCHAR(16) FOR BIT DATA NOT NULL,
    audience    VARCHAR(64) FOR BIT DATA NOT NULL,
    namespace   VARCHAR(255)             NOT NULL,
    operation   VARCHAR(255)             NOT NULL,
    idem_key    VARCHAR(255)             NOT NULL,
    caller      VARCHAR(255)             NOT NULL,
    trace_id    VARCHAR(255)             NOT NULL,
    created_at  TIMESTAMP                NOT NULL,
    lease_until TIMESTAMP                NOT NULL,
    expires_at  TIMESTAMP                NOT NULL,
    result      BLOB
);
CREATE INDEX idem_record_expiry ON idem_record (expires_at);
CREATE INDEX idem_record_running ON idem_record (state, lease_until);
