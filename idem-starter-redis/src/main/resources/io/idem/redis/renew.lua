-- ARGV: owner, lease, lifetime, facts with a new note or nothing to keep the facts, their format, delay until it is due.
if state ~= RUNNING or owner ~= ARGV[1] then
  return {}
end
local facts = ARGV[4] ~= '' and ARGV[4] or string.sub(value, HEAD_SIZE + 1)
write(RUNNING, owner, now + ARGV[2], facts, ARGV[3], ARGV[4] ~= '' and ARGV[5] or format)
setOwnersDue(owner, ARGV[6])
return {1}
