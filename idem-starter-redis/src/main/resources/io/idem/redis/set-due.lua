-- ARGV: an entry, and its delay.
setDue(KEYS[1], ARGV[1], ARGV[2])
return {1}
