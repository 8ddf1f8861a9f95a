-- Each line is a script that the model must support, and answer as Redis does.

-- Replies
return
return {1, 'two', {3.9, -3.9}, true, false, nil, 'unseen'}
return {redis.status_reply('FINE'), redis.error_reply('MINE no'), redis.error_reply('word'), {ok = 1}}
return {err = 'CUSTOM reason'}
return 1, 2
redis.call('HSET', 'h', 'a', 'z', 'b', 'y') return {redis.call('HKEYS', 'h'), redis.call('HVALS', 'h')}
return cjson.null
return {redis.call('SET', 'k', 'v'), redis.call('GET', 'none'), redis.call('MGET', 'k', 'none'), redis.call('TYPE', 'k').ok}
return {tostring(redis.call('GET', 'none')), tostring(('text').err), redis.replicate_commands()}
redis.log(redis.LOG_DEBUG, 'quiet') return redis.sha1hex('')

-- Errors
error('boom')
error({err = 'MINE boom'})
assert(false, 'boom')
return nil + 1
return 1 < '2'
leaked = 1
redis.call = nil
KEYS = {}
return redis.call('GET')
return redis.call()
return redis.call('SET', 'k', {})
return redis.call('MULTI')
redis.call('SET', 'k', 'v') return redis.call('HGET', 'k', 'f')
redis.call('SET', 'k', 'v') return redis.pcall('INCR', 'k').err
redis.call('SET', 'k', 'v') return {pcall(redis.call, 'HGET', 'k', 'f')}
return {pcall(error, 'plain 100%', 0)}
return {pcall(function() error('located 100%') end)}
return {pcall(function(...) return ... end, 1, 2)}
return (pcall(cjson.decode, 'not json'))

-- Numbers
return {tostring(1700000000123456), 1700000000123456 .. '', 99999999999999 .. '', 1e100 .. '', 0.1 + 0.2 .. '', 2^53 .. ''}
redis.call('SET', 'k', 1700000000123456) redis.call('APPEND', 'k', 2.5) return redis.call('GET', 'k')
return {tonumber('1e3'), tonumber(' 010 '), tonumber('0x10'), tonumber('ff', 16), tonumber('1_0') == nil, tonumber(false) == nil, '010' + 010}
return {tostring(math.huge), tostring(-math.huge), tostring(5.5 % 0.1), -7 % 3, 7 % -3, tostring(math.pi), math.pow(2, 10), 10^15}
return string.format('%d %5d %-5s| %.2f %g %x %s', 1700000000123456, '42', 'ab', 2.345, 1e20, 255, 1e15)
local sum = 0 for i = '1', '010', 3 do sum = sum + i end return sum

-- Statements
local a, b = 1, 2 a, b = b, a return {a, b}
local t, i = {1, 2}, 1 t[1], t[2] = t[2], t[1] t[i], i = 7, 2 return {t, i}
local a, b, c a, b, c = 1, unpack({2, 3}) return {a, b, c}
local n = 0 local function bump() n = n + 1 end bump() bump() return n
local n = 0 repeat local done = n > 2 n = n + 1 until done while true do break end return n
local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end return fib(10)
local a = 'x' if false then a = nil end local b return {a, b == nil}
local n = 0 for _, v in pairs({a = 1, b = 2, 3}) do n = n + v end return {n, next({}) == nil, rawequal(1, 1)}

-- Strings and tables
return {string.match('12:token', '^(%d+):(.*)$')}
return {string.match('x', 'y') == nil, select('#', string.match('x', 'y')), string.byte('abc'), string.char(65, 200)}
local t = {} for k, v in string.gmatch('a=1, b=2', '(%w+)=(%w+)') do t[#t + 1] = k .. v end return t
return {string.sub('abcdef', '2', -2), ('x'):rep(3), string.upper('a\233'), string.find('a.b', '.', 1, true)}
return {string.gsub('a b c', ' ', '%%%0', 1)}
local t = {3, 1, 2, 1} table.sort(t) table.insert(t, 1, 9) table.remove(t) return table.concat(t, ',')
local t = {'a', 'c', 'b'} table.sort(t, function(x, y) return x > y end) t[#t] = nil table.insert(t, 'z') return t
local t = {1, 2, 3} t[3] = nil return {table.remove(t), #t}

-- cjson
return {cjson.encode({}), cjson.encode({1, 'a', true, cjson.null}), cjson.encode({k = {}}), cjson.encode(nil)}
return cjson.encode({'a/b"\\\n\1\127\200', 1700000000123456, 0.1, -2})
local v = cjson.decode('{"a":null,"b":[1,null,2.5],"c":"\\u00e9\\n","d":1e3}') return {v.a == cjson.null, type(v.a), #v.b, v.c, v.d, v.e == nil}
return cjson.encode(cjson.decode('[[],{}]'))
return cjson.encode(1 / 0)
return cjson.decode('{"a":')
return cjson.decode(false)
