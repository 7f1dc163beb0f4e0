-- docs:payment-table
CREATE TABLE IF NOT EXISTS product (sku VARCHAR(40) PRIMARY KEY, cents BIGINT, stock INT);
CREATE TABLE IF NOT EXISTS payment (id UUID PRIMARY KEY, sku VARCHAR(40), charge VARCHAR(64), cents BIGINT);
-- docs:end

-- docs:webhook-table
CREATE TABLE IF NOT EXISTS ledger (payment VARCHAR(64), status VARCHAR(20), cents BIGINT);
-- docs:end

-- docs:orders-table
CREATE TABLE IF NOT EXISTS orders (id VARCHAR(36), sku VARCHAR(40));
-- docs:end
