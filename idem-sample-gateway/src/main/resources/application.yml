server.address: 127.0.0.1

# docs:gateway
spring:
  application.name: gateway
  data.redis.repositories.enabled: false
  cloud.gateway.server.webflux:
    httpclient.response-timeout: 30s
    routes:
      - id: api
        uri: ${back-end:http://127.0.0.1:${stand-in-port:8081}}
        predicates: Path=/api/**

idem.http.rules:
  - paths: /api/**
    required: true
    retention: 1d
# docs:end
