-- ARGV: PING, INFO or SCAN, for the master that has the key. Returns the reply as a flat list of texts.
local reply = redis.call(unpack(ARGV))
if ARGV[1] == 'SCAN' then
  table.insert(reply[2], 1, reply[1])
  return reply[2]
end
return {ARGV[1] == 'INFO' and reply or ''}
