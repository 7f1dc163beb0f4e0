-- One schema for H2, PostgreSQL, MySQL and MariaDB. idem creates its own table, idem_record.

CREATE TABLE IF NOT EXISTS product (
    sku       VARCHAR(40)  PRIMARY KEY,
    name      VARCHAR(100) NOT NULL,
    cents     INT          NOT NULL,
    stock     INT          NOT NULL,
    per_buyer INT,
    version   BIGINT       NOT NULL DEFAULT 0
);

-- No foreign key to product: InnoDB would share-lock that row on insert, and two buyers would deadlock on its stock.
CREATE TABLE IF NOT EXISTS shop_order (
    number        VARCHAR(26)  PRIMARY KEY,
    buyer         VARCHAR(40)  NOT NULL,
    sku           VARCHAR(40)  NOT NULL,
    quantity      INT          NOT NULL,
    cents         INT          NOT NULL,
    state         VARCHAR(10)  NOT NULL,
    placed_at     TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
    confirmed     BOOLEAN      NOT NULL,
    -- Only an index, in a form that all four databases take.
    CONSTRAINT orders_of_a_buyer UNIQUE (buyer, sku, number)
);

CREATE TABLE IF NOT EXISTS payment (
    id           VARCHAR(64) PRIMARY KEY,
    order_number VARCHAR(26) NOT NULL,
    cents        INT         NOT NULL,
    applied      BOOLEAN     NOT NULL,
    refunded     BOOLEAN     NOT NULL
);

-- The refunds that the shop has asked the provider for.
CREATE TABLE IF NOT EXISTS transfer_request (
    order_number VARCHAR(26) NOT NULL,
    payment      VARCHAR(64) NOT NULL,
    status       VARCHAR(10) NOT NULL,
    cents        INT         NOT NULL,
    PRIMARY KEY (order_number, payment, status)
);

CREATE TABLE IF NOT EXISTS outbox (
    order_number VARCHAR(26) PRIMARY KEY,
    buyer        VARCHAR(40) NOT NULL,
    cents        INT         NOT NULL
);

CREATE TABLE IF NOT EXISTS review_case (
    id      VARCHAR(80)  PRIMARY KEY,
    kind    VARCHAR(40)  NOT NULL,
    detail  VARCHAR(300) NOT NULL,
    closed  BOOLEAN      NOT NULL
);

-- The next four have no unique index on purpose: a second run would show as a second row.

CREATE TABLE IF NOT EXISTS points_entry (
    buyer        VARCHAR(40) NOT NULL,
    order_number VARCHAR(26) NOT NULL,
    points       INT         NOT NULL
);

CREATE TABLE IF NOT EXISTS coupon (
    buyer    VARCHAR(40) NOT NULL,
    campaign VARCHAR(40) NOT NULL,
    code     VARCHAR(36) NOT NULL
);

CREATE TABLE IF NOT EXISTS review (
    sku     VARCHAR(40)  NOT NULL,
    buyer   VARCHAR(40)  NOT NULL,
    stars   INT          NOT NULL,
    comment VARCHAR(500) NOT NULL
);

CREATE TABLE IF NOT EXISTS lab_row (
    run        VARCHAR(36)  NOT NULL,
    twin       VARCHAR(10)  NOT NULL,
    attempt    INT          NOT NULL,
    kind       VARCHAR(10)  NOT NULL,
    content    VARCHAR(100) NOT NULL,
    written_at TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3)
);

-- The simulated provider's own books.
CREATE TABLE IF NOT EXISTS provider_payment (
    id           VARCHAR(64) PRIMARY KEY,
    order_number VARCHAR(26) NOT NULL,
    cents        INT         NOT NULL,
    refunds      INT         NOT NULL
);
