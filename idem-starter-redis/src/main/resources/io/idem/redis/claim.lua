-- ARGV: owner, lease, lifetime, facts, whether a token is needed, format, delay until it is due.
-- Returns {now} if won, {now, record, ttl} if there is a record, and {} if there is no token.
if state == RUNNING and owner == ARGV[1] then
  -- Sent again. WAIT speaks only of its own connection's writes.
  touch()
  return {created}
end
if value and state ~= TOKEN then
  return found()
end
if ARGV[5] == '1' and not value then
  return {}
end
if KEYS[2] then
  redis.call('SADD', KEYS[2], KEYS[1] .. ARGV[1])
end
-- The record takes the token's place: getting the token, deleting it and taking the lock are one write.
created = now
write(RUNNING, ARGV[1], now + ARGV[2], ARGV[4], ARGV[3], ARGV[6])
if ARGV[7] ~= '' then
  setOwnersDue(ARGV[1], ARGV[7])
end
return {now}
