-- ARGV: a cursor. Returns the next one, and some members.
local reply = redis.call('SSCAN', KEYS[1], ARGV[1], 'COUNT', '1000')
table.insert(reply[2], 1, reply[1])
return reply[2]
