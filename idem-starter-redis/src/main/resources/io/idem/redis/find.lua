-- ARGV: whether to pass over a done record. Returns {now, record, ttl}, or {}.
if not value or state == TOKEN or (ARGV[1] == '1' and state == DONE) then
  return {}
end
return found()
