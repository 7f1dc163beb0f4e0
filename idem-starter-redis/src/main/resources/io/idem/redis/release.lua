-- ARGV: owner.
if owner ~= ARGV[1] then
  return {}
end
if tokenExpiry > now then
  write(TOKEN, string.rep('\0', 16), 0, '', tokenExpiry - now)
else
  redis.call('DEL', KEYS[1])
end
if KEYS[2] then
  redis.call('SREM', KEYS[2], KEYS[1] .. owner)
end
return {1}
