-- Comes before each script that writes to a sorted set of due records. DueIndex explains the entries.
-- The delay says in how many milliseconds the record is due. An empty delay says that it never is.
local function setDue(set, entry, delay)
  -- This comes first in any case, because a full Redis refuses a ZADD only as a script's first write.
  redis.call('ZREM', set, entry)
  if delay ~= '' then
    redis.call('ZADD', set, string.format('%.0f', now + delay), entry)
  end
end

