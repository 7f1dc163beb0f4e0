-- A running record whose lease_until has passed is in doubt. In a done record, lease_until is the time at which the call ended.
CREATE TABLE IF NOT EXISTS idem_record (
    id          BYTEA        NOT NULL PRIMARY KEY,
    format      SMALLINT     NOT NULL,
    state       VARCHAR(7)   NOT NULL,
    owner       BYTEA        NOT NULL,
    fingerprint BYTEA        NOT NULL,
    audience    BYTEA        NOT NULL,
    namespace   VARCHAR(255) NOT NULL,
    operation   VARCHAR(255) NOT NULL,
    idem_key    VARCHAR(255) NOT NULL,
    caller      VARCHAR(255) NOT NULL,
    trace_id    VARCHAR(255) NOT NULL,
    created_at  TIMESTAMPTZ  NOT NULL,
    lease_until TIMESTAMPTZ  NOT NULL,
    expires_at  TIMESTAMPTZ  NOT NULL,
    result      BYTEA
);

CREATE INDEX IF NOT EXISTS idem_record_expiry ON idem_record (expires_at);

CREATE INDEX IF NOT EXISTS idem_record_running ON idem_record (lease_until) WHERE state = 'running';
