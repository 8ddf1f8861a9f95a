-- Runs a script with a redis.call that is confined, and with no way to the real one.
local source, meterName, prefix, keyCount = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[6])

-- A script may catch the error, but not hide the refusal.
local refusal
local function refuse(what)
  refusal = refusal or what
  error(refusal, 0)
end

local fuel, maxKilobytes = 2e6, gcinfo() + 65536
local function meter(cost)
  fuel = fuel - (cost or 1)
  if refusal or fuel < 0 then refuse('runs for too long') end
  if gcinfo() > maxKilobytes then refuse('takes too much memory') end
end

local function addPrefix(words, first, last, step)
  for i = first, math.min(last, #words), step do
    words[i] = prefix .. text(words[i])
  end
end

-- Returns our keys that match, all in one page.
local function scan(words)
  local options = {MATCH = '*'}
  for i = 3, #words - 1, 2 do options[upper(words[i])] = text(words[i + 1]) end
  local found = {}
  for _, key in ipairs(redis.call('KEYS', prefix .. options.MATCH)) do
    if not options.TYPE or upper(redis.call('TYPE', key).ok) == upper(options.TYPE) then
      found[#found + 1] = string.sub(key, #prefix + 1)
    end
  end
  return found
end

-- Any order is a true one. This is the model's, so that a script that loops over a reply agrees with it.
local function sort(reply, size)
  local items = type(reply[2]) == 'table' and reply[2] or reply
  local elements = {}
  for i = 1, #items, size do elements[#elements + 1] = {items[i], items[i + size - 1]} end
  table.sort(elements, function(a, b) return a[1] < b[1] end)
  for i, element in ipairs(elements) do
    items[(i - 1) * size + 1], items[i * size] = element[1], element[2]
  end
end

local function run(call, words)
  local name = words[1]
  if name == 'KEYS' and #words == 2 then return scan({name, 0, 'MATCH', words[2]}) end
  if name == 'SCAN' and #words % 2 == 0 then return {'0', scan(words)} end
  if name == 'DBSIZE' and #words == 1 then return #scan(words) end
  if name == 'SCAN' then return call(name) end
  if now then return onVirtualTime(call, words) end
  return call(unpack(words))
end

local function confined(call)
  return function(...)
    meter(100)
    local words = {...}
    for i = 1, math.max(1, select('#', ...)) do
      if type(text(words[i])) ~= 'string' then return call('PING', false) end -- Redis names the mistake
    end
    words[1] = upper(words[1])
    local first, last, step, count, maxWords, size = unpack(allowed[words[1]] or {})
    if not first or maxWords > 0 and #words > maxWords then refuse('calls ' .. words[1]) end
    if step > 0 then addPrefix(words, first + 1, last < 0 and #words or last + 1, step) end
    if count > 0 then addPrefix(words, count + 2, count + 1 + (tonumber(words[count + 1]) or 0), 1) end
    local reply = run(call, words)
    if size > 0 and type(reply) == 'table' then sort(reply, size) end
    return reply
  end
end

local api = {
  call = confined(redis.call), pcall = confined(redis.pcall),
  error_reply = redis.error_reply, status_reply = redis.status_reply, sha1hex = redis.sha1hex,
  log = function() end, set_repl = function() end, replicate_commands = function() return true end,
}
for name, constant in pairs(redis) do
  if type(constant) == 'number' or type(constant) == 'string' then api[name] = constant end
end

local given = {
  [meterName] = meter, redis = api, server = api, KEYS = {}, ARGV = {},
  cjson = {encode = cjson.encode, decode = cjson.decode, null = cjson.null},
}
for i = 7, #ARGV do table.insert(i - 6 <= keyCount and given.KEYS or given.ARGV, ARGV[i]) end

local harmless = {}
for name in string.gmatch([[assert error ipairs next pairs pcall xpcall rawequal rawget select setmetatable
  tonumber tostring type unpack _VERSION math string table bit struct cmsgpack]], '%S+') do
  harmless[name] = true
end

-- Every other global that the script mentions is hidden behind a local of the same name.
local function global(name) return _G[name] end
local names, values, seen = {'_'}, {false}, {}
for name in string.gmatch(source, '[%a_][%w_]*') do
  if not seen[name] and not harmless[name] then
    seen[name] = true
    local defined, value = pcall(global, name)
    if given[name] or defined and value ~= nil then
      names[#names + 1] = name
      values[#values + 1] = given[name] or function() refuse('uses ' .. name) end
    end
  end
end

local script, mistake = loadstring('local ' .. table.concat(names, ',') .. ' = ...; ' .. source, '@user_script')
if not script then return redis.error_reply('ERR Error compiling script: ' .. mistake) end
local succeeded, result = xpcall(function() return script(unpack(values)) end, function(e) return e end)
if refusal then return redis.error_reply('CACHECHECK ' .. refusal) end
if not succeeded then error(result, 0) end
return result
