local function store(i)
  redis.call("hset", "scores", "player" .. i, string.rep("x", i % 100))
end
for round = 1, 10 do
  for i = 1, tonumber(ARGV[1]) do store(i) end
end
return redis.call("hlen", "scores")
