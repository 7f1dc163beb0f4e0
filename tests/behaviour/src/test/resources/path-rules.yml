# docs:path-rules
idem:
  http:
    rules:
      - paths: /api/**            # a whole API
        exclude: /api/login       # whose answer is a secret
        required: true
      - paths: /orders/**         # a gateway's retries
        header: X-Request-Id
        retention: 5m
# docs:end
