-- For SQL Server 2012 and later. Times are in UTC.
-- The database needs READ_COMMITTED_SNAPSHOT ON, so that a read does not wait for a running call.
-- A running record whose lease_until has passed is in doubt. In a done record, lease_until is the time at which the call ended.
CREATE TABLE idem_record (
    id          VARBINARY(32)  NOT NULL PRIMARY KEY,
    format      SMALLINT       NOT NULL,
    state       VARCHAR(7)     NOT NULL,
    owner       VARBINARY(16)  NOT NULL,
    fingerprint VARBINARY(16)  NOT NULL,
    audience    VARBINARY(64)  NOT NULL,
    namespace   NVARCHAR(255)  NOT NULL,
    operation   NVARCHAR(255)  NOT NULL,
    idem_key    NVARCHAR(255)  NOT NULL,
    caller      NVARCHAR(255)  NOT NULL,
    trace_id    NVARCHAR(255)  NOT NULL,
    created_at  DATETIME2(6)   NOT NULL,
    lease_until DATETIME2(6)   NOT NULL,
    expires_at  DATETIME2(6)   NOT NULL,
    result      VARBINARY(MAX)
);
CREATE INDEX idem_record_expiry ON idem_record (expires_at);
CREATE INDEX idem_record_running ON idem_record (state, lease_until);
