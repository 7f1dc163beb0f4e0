-- ARGV: how many entries to read. Returns the oldest entries, each followed by its score.
-- The present millisecond is left out, so that any later write gives an entry another score than the one that was read.
return redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', string.format('(%.0f', now), 'WITHSCORES', 'LIMIT', '0', ARGV[1])
