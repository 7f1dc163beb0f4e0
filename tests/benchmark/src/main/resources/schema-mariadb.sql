-- No unique index on request_key: only a guard stands between a repeat and a second order.
CREATE TABLE orders (
    id          BIGINT AUTO_INCREMENT PRIMARY KEY,
    request_key VARCHAR(255) NOT NULL,
    customer    VARCHAR(255) NOT NULL,
    address     VARCHAR(255) NOT NULL,
    total_cents BIGINT       NOT NULL
);

CREATE TABLE hand_written_guard (
    request_key VARCHAR(255) PRIMARY KEY,
    created_at  DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
    response    TEXT
);
