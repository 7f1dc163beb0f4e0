-- KEYS: records. ARGV: the earliest and the latest creation time, and two texts in lower case that a record must contain.
-- Passes over what cannot be wanted, so that a search of many records sends few. The application checks the rest.
-- Returns now, and then a key's number with its record and its ttl. A key whose call has ended has an empty record.
local earliest, latest = tonumber(ARGV[1]), tonumber(ARGV[2])
local reply = {now}

local function contains(value, text)
    return text == '' or string.find(string.lower(value), text, 1, true)
end

local function add(number, value, ttl)
    table.insert(reply, number)
    table.insert(reply, value)
    table.insert(reply, ttl)
end

for number, key in ipairs(KEYS) do
    local value = redis.call('GET', key)
    -- record.lua describes the head. Its second byte is the state, and the two times begin at its nineteenth.
    if not value or string.sub(value, 2, 2) ~= 'r' then
        add(number, '', 0)
    else
        local created, leaseEnd = struct.unpack('>I6I6', value, 19)
        if leaseEnd <= now and created >= earliest and created <= latest
                and contains(value, ARGV[3]) and contains(value, ARGV[4]) then
            add(number, value, redis.call('PTTL', key))
        end
    end
end
return reply
