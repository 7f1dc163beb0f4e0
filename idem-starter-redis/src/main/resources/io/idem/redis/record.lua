-- Comes before every script that reads a record. A record is one string, under KEYS[1]:
--   format (1 byte), state (1), owner (16), created (6), lease end or completion (6), token expiry (6), facts.
-- Times are milliseconds on this server's clock. Only the application reads the facts.
-- KEYS[2], if given, is a set that names each record that is not done, by its key and its owner.
-- KEYS[3], if given, is the sorted set of the records of this operation that wait for the finisher.
-- A reply can be lost and its command sent again, so every script is safe to run twice.
local LATEST_FORMAT, HEAD, HEAD_SIZE = 2, '>Bc1c16I6I6I6', 36
local TOKEN, RUNNING, DONE = 't', 'r', 'd'

local value = redis.call('GET', KEYS[1])
local format, state, owner, created, leaseEnd, tokenExpiry
if value then
  format, state, owner, created, leaseEnd, tokenExpiry = struct.unpack(HEAD, value)
  if format < 1 or format > LATEST_FORMAT then
    return redis.error_reply('IDEM the record has format ' .. format .. ', from a later release')
  end
end

-- Redis 7.2.0 to 7.2.4 would pass a round number on as 1e+8, which no command takes.
local function millis(ttl)
  return type(ttl) == 'string' and ttl or string.format('%.0f', math.max(ttl, 1))
end

-- A write that changes nothing that matters.
local function touch()
  redis.call('PEXPIRE', KEYS[1], millis(redis.call('PTTL', KEYS[1]) + 1))
end

-- Only a running record's note can call for another format than 1.
local function write(newState, newOwner, newLeaseEnd, facts, ttl, newFormat)
  local record = struct.pack(HEAD, tonumber(newFormat or 1), newState, newOwner, created or now, newLeaseEnd, tokenExpiry or 0) .. facts
  if state and state ~= TOKEN then
    if not redis.pcall('SET', KEYS[1], record, 'PX', millis(ttl)).err then
      return
    end
    -- A full Redis refuses a SET only as a script's first write, and a call that has begun must be able to end.
    touch()
  end
  redis.call('SET', KEYS[1], record, 'PX', millis(ttl))
end

local function setOwnersDue(whose, delay)
  if KEYS[3] then
    setDue(KEYS[3], KEYS[1] .. whose, delay)
  end
end

local function found()
  return {now, value, redis.call('PTTL', KEYS[1])}
end
