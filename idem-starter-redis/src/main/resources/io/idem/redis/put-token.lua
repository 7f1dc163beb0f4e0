-- ARGV: how long the token is good.
if not value then
  tokenExpiry = now + ARGV[1]
  write(TOKEN, string.rep('\0', 16), 0, '', ARGV[1])
end
return {1}
