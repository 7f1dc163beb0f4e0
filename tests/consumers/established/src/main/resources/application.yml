idem:
  http:
    rules:
      - paths: /gateway/**
        header: X-Request-Id
