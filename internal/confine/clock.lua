-- Virtual time. Every expiry becomes an absolute one, shifted far ahead, and every reading is shifted back.
local micros, shift = tonumber(ARGV[4]), tonumber(ARGV[5])
local now = micros and math.floor(micros / 1000)

local function text(word)
  return type(word) == 'number' and string.format('%.17g', word) or word
end

local function upper(word)
  return type(word) == 'string' and string.upper(word) or ''
end

local units = {
  EX = 1000, PX = 1, EXAT = 1000, PXAT = 1, SETEX = 1000, PSETEX = 1,
  EXPIRE = 1000, PEXPIRE = 1, EXPIREAT = 1000, PEXPIREAT = 1,
}

-- Returns the virtual time that an argument names, or nil if Redis is to judge it as it stands.
local function deadline(form, word)
  word = text(word)
  if type(word) ~= 'string' or not string.find(word, '^[1-9]%d*$') then return nil end
  local at = tonumber(word) * units[form] + (string.sub(form, -2) == 'AT' and 0 or now)
  return at < 2 ^ 52 and at or nil
end

-- The real expiry time 1 is long past.
local function shifted(at)
  return text(at <= now and 1 or at + shift)
end

local function shiftOption(words, first)
  local chosen
  for i = first, #words - 1 do
    local form = upper(words[i])
    if #form <= 4 and units[form] and (chosen or form) == form then
      chosen = form
      local at = deadline(form, words[i + 1])
      if at then words[i], words[i + 1] = 'PXAT', shifted(at) end
    end
  end
end

local readings = {TTL = 1000, PTTL = 1, EXPIRETIME = 1000, PEXPIRETIME = 1}

local function onVirtualTime(call, words)
  local name = words[1]
  if name == 'TIME' and #words == 1 then
    return {text(math.floor(micros / 1e6)), text(micros % 1e6)}
  elseif readings[name] then
    words[1] = 'PEXPIRETIME'
    local at = call(unpack(words))
    if type(at) ~= 'number' or at < 0 then return at end
    local reading = math.max(0, at - shift - (string.sub(name, -3) == 'TTL' and now or 0))
    return math.floor(reading / readings[name] + 0.5)
  elseif name == 'SET' or name == 'GETEX' then
    shiftOption(words, name == 'SET' and 4 or 3)
  elseif units[name] then
    local at = deadline(name, words[3])
    if at and string.find(name, 'EXPIRE') then
      words[1], words[3] = 'PEXPIREAT', shifted(at)
    elseif at and #words == 4 then
      words = {'SET', words[2], words[4], 'PXAT', shifted(at)}
    end
  end
  return call(unpack(words))
end

