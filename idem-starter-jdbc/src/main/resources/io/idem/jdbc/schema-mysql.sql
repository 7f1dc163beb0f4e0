-- For MySQL and MariaDB. Times are in UTC.
-- A running record whose lease_until has passed is in doubt. In a done record, lease_until is the time at which the call ended.
CREATE TABLE IF NOT EXISTS idem_record (
    id          BINARY(32)    NOT NULL PRIMARY KEY,
    format      SMALLINT      NOT NULL,
    state       VARCHAR(7)    NOT NULL,
    owner       BINARY(16)    NOT NULL,
    fingerprint BINARY(16)    NOT NULL,
    audience    VARBINARY(64) NOT NULL,
    namespace   VARCHAR(255)  NOT NULL,
    operation   VARCHAR(255)  NOT NULL,
    idem_key    VARCHAR(255)  NOT NULL,
    caller      VARCHAR(255)  NOT NULL,
    trace_id    VARCHAR(255)  NOT NULL,
    created_at  DATETIME(6)   NOT NULL,
    lease_until DATETIME(6)   NOT NULL,
    expires_at  DATETIME(6)   NOT NULL,
    result      LONGBLOB,
    INDEX idem_record_expiry (expires_at),
    INDEX idem_record_running (state, lease_until)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;
