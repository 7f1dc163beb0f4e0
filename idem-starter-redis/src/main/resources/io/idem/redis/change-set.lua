-- ARGV: a member to add, or an empty text; then any to remove.
if #ARGV > 1 then
  redis.call('SREM', KEYS[1], unpack(ARGV, 2))
end
if ARGV[1] ~= '' then
  redis.call('SADD', KEYS[1], ARGV[1])
end
return {1}
