-- ARGV: a stale entry, the score that it was read with, the entry to replace it or an empty text, and that entry's delay.
-- Another score means that the record has been written since, and its writer knows better than the reader.
if redis.call('ZSCORE', KEYS[1], ARGV[1]) ~= ARGV[2] then
  return {}
end
redis.call('ZREM', KEYS[1], ARGV[1])
if ARGV[3] ~= '' and not redis.call('ZSCORE', KEYS[1], ARGV[3]) then
  setDue(KEYS[1], ARGV[3], ARGV[4])
end
return {1}
