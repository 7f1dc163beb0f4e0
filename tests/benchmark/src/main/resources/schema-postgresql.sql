-- No unique index on request_key: only a guard stands between a repeat and a second order.
CREATE TABLE orders (
    id          BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    request_key TEXT   NOT NULL,
    customer    TEXT   NOT NULL,
    address     TEXT   NOT NULL,
    total_cents BIGINT NOT NULL
);

CREATE TABLE hand_written_guard (
    request_key TEXT PRIMARY KEY,
    created_at  TIMESTAMPTZ NOT NULL DEFAULT now(),
    response    TEXT
);
