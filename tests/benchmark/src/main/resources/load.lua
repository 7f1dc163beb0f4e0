-- For wrk with one thread. Arguments: the start of each key, how many keys there are (0: no key comes twice), the body.
local head, tail, keys
local sent = 0

function init(args)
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
  print(string.format('RESULT %d %d %d %d %d', summary.requests, summary.duration, latency:percentile(99),
    errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
