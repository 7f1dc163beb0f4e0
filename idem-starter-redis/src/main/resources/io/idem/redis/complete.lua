-- ARGV: owner, retention, facts with the result, whether the retention counts from the claim.
if owner ~= ARGV[1] then
  return {}
end
write(DONE, owner, now, ARGV[3], ARGV[4] == '1' and ARGV[2] - (now - created) or ARGV[2])
if KEYS[2] then
  redis.call('SREM', KEYS[2], KEYS[1] .. owner)
end
setOwnersDue(owner, '')
return {1}
