spring:
  application.name: shop
  datasource.hikari.transaction-isolation: TRANSACTION_READ_COMMITTED
  sql.init.mode: always
  data.redis.repositories.enabled: false
  jackson.deserialization:
    accept-float-as-int: false
    fail-on-unknown-properties: true
  http.client:
    connect-timeout: 2s
    read-timeout: 15s
  task.scheduling.pool.size: 4
  main.banner-mode: off

# The accounts' password is public, so the shop listens on loopback only.
server.address: 127.0.0.1
server.servlet.session.tracking-modes: cookie

idem:
  jdbc.initialize-schema: always
  redis.enabled: false
  operator.role: STAFF
  http.rules:
    - paths: /api/staff/stock/*
      header: X-Request-Id
      retention: 5m

management:
  endpoints.web.exposure.include: health, metrics, prometheus, idempotency
  endpoint.idempotency.access: unrestricted
  # The shop goes on selling without Redis or RabbitMQ, so their outage must not take it out of service.
  health.redis.enabled: false
  health.rabbit.enabled: false

shop:
  password: demo
  stock: versioned # or locking
  payment.finish-after: 10s
  provider:
    secret: demo-secret
    delay: 2s
  reconciliation.cron: 0 * * * * *
