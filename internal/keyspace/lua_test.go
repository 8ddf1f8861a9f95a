package keyspace

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func eval(body string) Request {
	return Request{Commands: [][]string{{"EVAL", body, "0"}}}
}

// compareScript fails if the model answers a script differently from the server.
func compareScript(t fataler, m *Machine, c *client, body string) (unsupported string) {
	t.Helper()
	r := eval(body)
	result := m.Exec(State{}, r)
	if result.Unsupported != "" {
		return result.Unsupported
	}
	replies := c.do(t, []string{"FLUSHALL"}, r.Commands[0])[1:]
	if got, want := describe(r.Commands, parseReplies(result.Reply), nil), describe(r.Commands, replies, nil); got != want {
		t.Fatalf("%s\nmodel: %q\nRedis: %q", body, result.Reply, replies[0].Encode())
	}
	return ""
}

func TestScriptsAgreeWithRedis(t *testing.T) {
	c, m := startRedis(t)(), newMachine(t)
	scripts, err := os.ReadFile("testdata/scripts.lua")
	if err != nil {
		t.Fatal(err)
	}
	for body := range strings.Lines(string(scripts)) {
		if body == "\n" || strings.HasPrefix(body, "--") {
			continue
		}
		if unsupported := compareScript(t, m, c, body); unsupported != "" {
			t.Errorf("%s is unsupported: %s", body, unsupported)
		}
	}
}

// luaForms are expressions. N, S and T stand for a number, a string and a table, and V for any of them.
var luaForms = map[byte][]string{
	'N': {"(N + N)", "(N - S)", "(N * N)", "(N / N)", "(N % N)", "(- S)", "#S", "#T", "tonumber(S)", "math.floor(N)", "math.ceil(S)",
		"math.max(N, S)", "math.min(N, N)", "math.abs(N)", "math.fmod(N, N)", "math.sqrt(N)", "string.len(V)", "string.byte(S, N)",
		"string.find(S, S)", "string.find(S, S, N, true)", "select('#', string.byte(S, N, N))", "table.getn(T)"},
	'S': {"(S .. N)", "(V .. V)", "tostring(N)", "type(V)", "string.sub(S, N)", "string.sub(V, N, N)", "string.upper(S)", "(S):lower()",
		"string.rep(S, 2)", "string.reverse(V)", "string.match(S, S)", "string.match(S, S, N)", "string.gsub(S, S, S)", "table.concat(T, S)",
		"string.format('%d|%5s|%%', N, V)", "string.format('%.3f %g %e', N, N, S)", "string.format('%05d %x %.0f %.17g', N, N, N, N)",
		"cjson.encode(V)", "redis.sha1hex(V)", "(V and V or V)", "string.gmatch(S, S)()"},
	'T': {"{V, V}", "{unpack(T)}", "{string.find(S, S)}", "{string.gsub(S, S, S)}", "{select(N, V, V)}", "{k = V}", "{V == V, N < N, not V}",
		"cjson.decode(cjson.encode(T))", "{cjson.decode(S)}", "{table.remove(T, N)}", "{(pcall(string.len, V))}"},
}

var luaAtoms = map[byte][]string{
	'N': {"0", "1", "2", "3", "(-1)", "(-2)", "0.1", "2.5", "1000", "1e15", "1700000000123456", "010", "0xff", "1e-7", "(-7.5)"},
	'S': {"''", "'a'", "'12'", "'010'", "' 1e3 '", "'0x1F'", "'7:Tok/en'", "'\\200\\0\\n'", "'%d+'", "'^(%d+):(.*)$'", "'[a-c]*'", "'.-'", "'%1'", "'[1,null]'"},
	'T': {"{}", "{1, 'x', 2.5}", "{'b', 'a'}"},
}

func luaExpression(t *rapid.T, kind byte, depth int) string {
	if kind == 'V' {
		kind = pick(t, []byte("NST"))
	}
	if depth == 0 || oneIn(t, 4) {
		return pick(t, luaAtoms[kind])
	}
	var text strings.Builder
	for _, c := range []byte(pick(t, luaForms[kind])) {
		if slices.Contains([]byte("NSTV"), c) {
			text.WriteString(luaExpression(t, c, depth-1))
		} else {
			text.WriteByte(c)
		}
	}
	return text.String()
}

func TestLuaExpressionsAgreeWithRedis(t *testing.T) {
	c, m := startRedis(t)(), newMachine(t)
	compared, refused := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			body := fmt.Sprintf("local v = %s return {v, type(v) == 'number' and string.format('%%.17g', v)}", luaExpression(t, 'V', 2))
			if compareScript(t, m, c, body) == "" {
				compared++
			} else {
				refused++
			}
		}
	})
	t.Logf("%s: %d expressions agreed; %d were unsupported", c.version(t), compared, refused)
	if refused*5 > compared {
		t.Error("too few expressions were compared")
	}
}
