-- Work whose stacks are known. Usage: work.lua CASE [SECONDS]
local seconds = tonumber(arg[2] or 0.15)
local cases = {}

local function spin(time)
  local finish = os.clock() + time
  while os.clock() < finish do
    for _ = 1, 800000 do end
  end
end

local function ten() spin(seconds * 0.1 / 9) end
local function thirty() spin(seconds * 0.3 / 9) end
local function sixty() spin(seconds * 0.6 / 9) end

local function split()
  local times = {0, 0, 0}
  for _ = 1, 9 do
    local a = os.clock() ten()
    local b = os.clock() thirty()
    local c = os.clock() sixty()
    times = {times[1] + b - a, times[2] + c - b, times[3] + os.clock() - c}
  end
  for i, name in ipairs({"ten", "thirty", "sixty"}) do print(name, 100 * times[i] / (times[1] + times[2] + times[3])) end
end
function cases.split() split() end

local function await_go() os.execute("touch ready; until [ -e go ]; do sleep 0.01; done") end
function cases.running()
  await_go()
  split()
end

local resumers = ""
local function lines_of_callers()
  local lines, level = "", 3
  for info in function() return debug.getinfo(level, "Sl") end do
    if level > 3 and info.currentline > 0 then lines = lines .. " " .. info.currentline end
    level = level + 1
  end
  return lines .. resumers
end

local function probe()
  print(lines_of_callers():sub(2))
  os.execute("sleep 0.04")
end

local function resume(thread)
  local before = resumers
  resumers = " " .. debug.getinfo(1, "l").currentline + 1 .. lines_of_callers()
  assert(coroutine.resume(thread))
  resumers = before
end

local function recurse(depth)
  if depth == 0 then probe()
  elseif depth % 2 == 0 then recurse(depth - 1)
  else recurse(depth - 1) end
end

local function tail() return recurse(1) end

function cases.probes()
  recurse(40)
  tail()
  table.sort({1, 2}, function()
    probe()
  end)
  local _ = setmetatable({}, {__index = function()
    probe()
  end}).missing
  xpcall(function()
    error("expected")
  end, function()
    probe()
  end)
  local outer = coroutine.create(function()
    coroutine.yield()
    resume(coroutine.create(function()
      probe()
    end))
    if _VERSION == "Lua 5.1" then return end
    pcall(function()
      coroutine.yield()
      string.gsub("a", "a", function()
        probe()
      end)
    end)
  end)
  while coroutine.status(outer) ~= "dead" do resume(outer) end
  local far = "local probe, x = ...\n" .. ("x = {x}\n"):rep(300) .. ("\n"):rep(500) .. "probe()"
  assert((loadstring or load)(far, "@work.lua"))(probe)
end

function cases.callback()
  table.sort({1, 2}, function() spin(seconds) end)
end

local function keeps_lists()
  local kept = {}
  for i = 1, 400 do kept[i] = ("x"):rep(100000) .. i end
  return kept
end
function cases.allocates()
  local kept = keeps_lists()
  os.exit(#kept - 400)
end

-- Makes code at the addresses of the last, whose names must agree with each other.
local function churn_once(serial)
  local name = ("%02d"):format(serial % 50)
  local source = ([[
    local function callee_N()
      for i = 1, 100 do local _ = {i} end
      coroutine.yield()
      pcall(error)
    end
    local function caller_N() callee_N() end
    local step = coroutine.wrap(function() caller_N() end)
    step()
    step()]]):gsub("_N", "_" .. name)
  assert((loadstring or load)(source, "@made_" .. name .. ".lua"))()
end
function cases.churn()
  local finish, serial = os.clock() + seconds, 0
  while os.clock() < finish do
    serial = serial + 1
    churn_once(serial)
  end
  print("done")
end

cases[arg[1]]()
