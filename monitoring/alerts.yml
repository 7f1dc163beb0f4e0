# Prometheus rules for idem. A counter appears with its first event, which rate() and increase() do not see.
# So each rule about events also fires for a series that is new, and above zero.
groups:
  - name: idem
    rules:
      # Calls that the finisher is going to retry are left out here. The next two rules cover them.
      - alert: IdemCallsInDoubt
        expr: max by (job) (idem_records_without_finisher > 0)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Calls are open, and the finisher will not retry them. Find out what happened, then settle, resume or free them.
      - alert: IdemFinisherGaveUp
        expr: >-
          count by (job) (increase(idem_finisher_given_up_total[15m]) > 0
          or (idem_finisher_given_up_total > 0 unless idem_finisher_given_up_total offset 15m))
        labels: { severity: critical }
        annotations:
          summary: The finisher has left a call to an operator. The log names the call's record and the reason.
      # Raise the threshold if a method's finishAfter is an hour or more.
      - alert: IdemOldOpenCall
        expr: max by (job) (idem_records_oldest_open_seconds > 3600)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A call has been open for more than an hour. Its retries keep failing, no node runs the finisher, or the call waits for an operator.
      - alert: IdemRefusesCalls
        expr: >-
          count by (job) (increase(idem_calls_seconds_count{code="store-unavailable"}[5m]) > 0
          or (idem_calls_seconds_count{code="store-unavailable"} > 0 unless idem_calls_seconds_count offset 5m))
        labels: { severity: critical }
        annotations:
          summary: Guarded calls are refused, because no store can decide.
      - alert: IdemLostALease
        expr: >-
          count by (job) (increase(idem_leases_lost_total[15m]) > 0
          or (idem_leases_lost_total > 0 unless idem_leases_lost_total offset 15m))
        labels: { severity: warning }
        annotations:
          summary: A node has paused for longer than idem.lease, or Redis has lost data.
      - alert: IdemWithoutRedis
        expr: min by (job) (idem_redis_in_use) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Redis is not in use. With a table, repeats now reach the database.
      - alert: IdemRedisFails
        expr: >-
          count by (job) (increase(idem_store_seconds_count{store="redis",outcome="failed"}[5m]) > 0
          or (idem_store_seconds_count{store="redis",outcome="failed"} > 0 unless idem_store_seconds_count offset 5m))
        labels: { severity: warning }
        annotations:
          summary: Redis has failed idem's commands. The log says whether it is full, read-only or away.
      - alert: IdemKeyReused
        expr: >-
          count by (job) (increase(idem_calls_seconds_count{outcome="reused"}[15m]) > 0
          or (idem_calls_seconds_count{outcome="reused"} > 0 unless idem_calls_seconds_count offset 15m))
        labels: { severity: info }
        annotations:
          summary: A client uses one key for different requests.
