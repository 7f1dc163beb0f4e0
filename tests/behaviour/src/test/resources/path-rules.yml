# docs:path-rules
idem:
  http:
    rules:
      - paths: /api/**            # a whole API
        exclude: /api/login       # idem must not save an access token
        required: true
      - paths: /orders/**         # requests that an API gateway retries
        header: X-Request-Id
        retention: 5m
# docs:end
