-- ARGV: owner.
if owner ~= ARGV[1] then
  return {}
end
if tokenExpiry > now then
  rewrite(TOKEN, string.rep('\0', 16), 0, '', tokenExpiry - now)
else
  redis.call('DEL', KEYS[1])
end
return {1}
