# docs:path-rules
idem:
  http:
    rules:
      - paths: /api/**            # a whole API
        required: true
      - paths: /orders/**         # a gateway's retries
        header: X-Request-Id
        retention: 5m
# docs:end
