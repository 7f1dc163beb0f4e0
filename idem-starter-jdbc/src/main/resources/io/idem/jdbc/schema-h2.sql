-- A running record whose lease_until has passed is in doubt. In a done record, lease_until is the time at which the call ended.
CREATE TABLE IF NOT EXISTS idem_record (
    id          VARBINARY(32)            NOT NULL PRIMARY KEY,
    format      SMALLINT                 NOT NULL,
    state       VARCHAR(7)               NOT NULL,
    owner       VARBINARY(16)            NOT NULL,
    fingerprint VARBINARY(16)            NOT NULL,
    audience    VARBINARY(64)            NOT NULL,
    namespace   VARCHAR(255)             NOT NULL,
    operation   VARCHAR(255)             NOT NULL,
    idem_key    VARCHAR(255)             NOT NULL,
    caller      VARCHAR(255)             NOT NULL,
    trace_id    VARCHAR(255)             NOT NULL,
    created_at  TIMESTAMP WITH TIME ZONE NOT NULL,
    lease_until TIMESTAMP WITH TIME ZONE NOT NULL,
    expires_at  TIMESTAMP WITH TIME ZONE NOT NULL,
    result      VARBINARY
);

CREATE INDEX IF NOT EXISTS idem_record_expiry ON idem_record (expires_at);
