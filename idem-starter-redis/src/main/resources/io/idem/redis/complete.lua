-- ARGV: owner, retention, facts with the result, whether the retention counts from the claim.
if owner ~= ARGV[1] then
  return {}
end
rewrite(DONE, owner, now, ARGV[3], ARGV[2] - (ARGV[4] == '1' and now - created or 0))
return {1}
