-- For wrk with one thread. Arguments: the start of each key, how many keys there are (0: no key comes twice), the body,
-- and the requests in a second (0: as many as the connections can send).
local head, tail, keys
local sent = 0

local ffi = require('ffi')
ffi.cdef('typedef struct { long seconds, nanos; } timespec; int clock_gettime(int clock, timespec *time);')

local function millis()
  local time = ffi.new('timespec')
  ffi.C.clock_gettime(1, time)
  return tonumber(time.seconds) * 1000 + tonumber(time.nanos) / 1e6
end

-- Each free connection takes the next slot of one timetable, so a slow answer does not lower the load.
local function steady(rate)
  local slot
  return function()
    slot = (slot or millis()) + 1000 / rate
    return math.max(0, slot - millis())
  end
end

function init(args)
  -- wrk waits before a request only if the script has this function.
  delay = tonumber(args[4]) > 0 and steady(tonumber(args[4])) or nil
  keys = tonumber(args[2])
  local headers = {['Content-Type'] = 'application/json', ['Idempotency-Key'] = args[1] .. '@'}
  head, tail = wrk.format('POST', nil, headers, args[3]):match('^(.-)@(.*)$')
end

function request()
  sent = sent + 1
  -- Scattered, because keys in order would be kinder to an index than real ones are.
  local key = keys > 0 and sent % keys or sent * 48271 % 2147483647
  return head .. string.format('%012d', key) .. tail
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('RESULT %d %d %d %d %d %d', summary.requests, summary.duration, latency:percentile(50), latency:percentile(99),
    errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
