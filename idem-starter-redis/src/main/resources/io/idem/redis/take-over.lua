-- ARGV: owner, lease, lifetime, facts, previous owner, format, delay until it is due.
if state == RUNNING and owner == ARGV[5] and leaseEnd <= now then
  write(RUNNING, ARGV[1], now + ARGV[2], ARGV[4], ARGV[3], ARGV[6])
  setOwnersDue(ARGV[5], '')
  setOwnersDue(ARGV[1], ARGV[7])
  return {1}
end
if owner == ARGV[1] then
  touch()
  return {1}
end
return {}
