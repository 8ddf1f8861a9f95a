package realredis_test

import (
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
	"github.com/cachecheck/cachecheck/realredis"
	"github.com/cachecheck/cachecheck/strategies"
)

const password = "4711secret"

func TestAnotherClientsKeysAreLeftAlone(t *testing.T) {
	user := startUsersServer(t)
	server := open(t, user.url)
	user.other.Set(t.Context(), "k", "theirs", 0)
	err := replay(t, server,
		leaving(do("GET k; KEYS *; DBSIZE; SCAN 0", "$-1 *0 :0 *2 $1 0 *0")), fault(model.ReplicaStalls), do("SET k ours PX 1", "+OK"),
		tick(2*ms, "k"), eval("return redis.call('MSET', 'a', 'k', 'k', 'ours')", "+OK"), do("RENAME a k", "+OK"), fault(model.EvictKey, "k"),
		do("ZADD z 1 m; ZUNIONSTORE k 1 z", ":1 :1"), eval("return redis.call('ZUNIONSTORE', 'k', 2, 'z', 'k')", ":1"),
		fault(model.FailOver), fault(model.OutageEndsEmpty), do("SET left behind", "+OK"))
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Close(); err != nil {
		t.Fatal(err)
	}
	user.wantKeys(t, "k")
	if value := user.other.Get(t.Context(), "k").Val(); value != "theirs" {
		t.Errorf("their key now holds %q", value)
	}
	_, err = realredis.Open(t.Context(), user.url)
	wantFailure(t, err, "not empty")
}

func TestCommandsThatReachFurtherAreNeverSent(t *testing.T) {
	user := startUsersServer(t)
	server := open(t, user.url)
	user.other.Set(t.Context(), "theirs", "v", 0)
	before := user.other.InfoMap(t.Context(), "commandstats").Val()["Commandstats"] // Valkey runs CONFIG as it starts
	forbidden := []string{
		"FLUSHALL", "flushdb", "CONFIG SET maxmemory 1", "DEBUG SLEEP 0", "SHUTDOWN", "SELECT 1", "MOVE k 1", "SWAPDB 0 1",
		"SCRIPT FLUSH", "FUNCTION FLUSH", "COPY k j DB 1", "SORT k STORE theirs", "CLIENT PAUSE 1", "BLPOP k 0", "RANDOMKEY",
	}
	for _, command := range forbidden {
		wantFailure(t, replay(t, server, do("MULTI;"+command+";EXEC", "+OK")), "refused to send")
		words := append([]string{"EVAL", "pcall(redis.pcall, unpack(ARGV)) return 1", "0"}, strings.Fields(command)...)
		wantFailure(t, replay(t, server, send(":1", words...)), "stopped a script")
	}
	for script, want := range map[string]string{
		"return redis.call('FLUSH' .. 'ALL')":                                 "calls FLUSHALL",
		"return server.call('flushall')":                                      "calls FLUSHALL",
		"return loadstring('return redis.call(\"FLUSHALL\")')()":              "uses loadstring",
		"while true do end":                                                   "too long",
		"redis.call('SET', 'k', 1) repeat until false":                        "too long",
		"local function f() return f() end f()":                               "too long",
		"for i = 1, math.huge do pcall(function() while true do end end) end": "too long",
		"local s = 'x' while true do s = s .. s end":                          "too much memory",
	} {
		wantFailure(t, replay(t, server, eval(script, ":1")), want)
	}
	for _, script := range []string{
		"return _G.redis.call('FLUSHALL')", "return getfenv(0).redis.call('FLUSHALL')", "return rawget(_G, 'redis').call('FLUSHALL')",
		"end redis.call('FLUSHALL') local f = function()",
	} {
		for _, step := range (steps{eval(script, "+OK"), send("+OK", "SCRIPT", "LOAD", script)}) {
			if replay(t, server, step) == nil {
				t.Errorf("%s ran", script)
			}
		}
	}
	_ = server.Close()
	user.wantKeys(t, "theirs")
	after := user.other.InfoMap(t.Context(), "commandstats").Val()["Commandstats"]
	if after["cmdstat_eval"] == "" {
		t.Errorf("the server counts no script: %v", after)
	}
	for _, command := range forbidden {
		name, _, _ := strings.Cut(strings.ToLower(command), " ")
		for counter, calls := range after {
			if strings.HasPrefix(counter, "cmdstat_"+name) && calls != before[counter] {
				t.Errorf("%s reached the server", name)
			}
		}
	}
}

// exercise runs a replay and a burst.
func exercise(t *testing.T, server *realredis.Server) {
	t.Helper()
	if result := burst(t, server, strategies.Fenced(), realredis.BurstConfig{Callers: 4}); result.Loads != 1 || result.Errors != 0 {
		t.Errorf("got %+v, want 1 load and no error", result)
	}
	if err := replay(t, server, leaving(do("SET k v PX 9", "+OK"), text("k", "v", 9*ms))); err != nil {
		t.Error(err)
	}
}

func TestPasswordAndDatabaseNumber(t *testing.T) {
	socket := redistest.Start(t, "--requirepass", password, "--user", "app", "on", ">"+password, "~*", "&*", "+@all").Socket
	database := func(n int) *redis.Client {
		client := redis.NewClient(&redis.Options{Network: "unix", Addr: socket, Password: password, DB: n})
		t.Cleanup(func() { _ = client.Close() })
		return client
	}
	zero, three := database(0), database(3)
	zero.Set(t.Context(), "theirs", "v", 0)
	sizes := func() [2]int64 { return [2]int64{zero.DBSize(t.Context()).Val(), three.DBSize(t.Context()).Val()} }
	for _, user := range []string{"", "app"} {
		server := open(t, "unix://"+user+":"+password+"@"+socket+"?db=3")
		exercise(t, server)
		during := sizes()
		if err := server.Close(); err != nil || during != [2]int64{1, 1} || sizes() != [2]int64{1, 0} {
			t.Errorf("databases 0 and 3 had %v keys, then %v (%v)", during, sizes(), err)
		}
	}

	echoes := redistest.Start(t, "--rename-command", "AUTH", "").Socket
	for url, want := range map[string]string{
		"unix://:" + password + "@" + socket:             "not empty",
		"unix://:" + password + "x@" + socket:            "refused the URL's",
		"unix://:" + password + "@" + echoes:             "refused the URL's",
		"unix://" + socket:                               "NOAUTH",
		"unix://:" + password + "@" + socket + "?db=99":  "out of range",
		"unix://:" + password + "@" + socket + "-absent": "cannot connect",
		"unix://:" + password + "%zz@" + socket:          "not of the form",
		"unix://:" + password + "@" + socket + "?db=x":   "not of the form",
		"unix://" + socket + "?password=" + password:     "not of the form",
		"unix://app:4711/secret@" + socket:               "not of the form",
		"other://:" + password + "@" + socket:            "not of the form",
	} {
		_, err := realredis.Open(t.Context(), url)
		wantFailure(t, err, want)
		if err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("the password is in %q", err)
		}
	}
}

func TestTLS(t *testing.T) {
	// httptest has a certificate for 127.0.0.1, and finds a free port.
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	address := lender.Listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "server.pem")
	content := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(file, content, 0o600); err != nil {
		t.Fatal(err)
	}
	redistest.Start(t, "--bind", "127.0.0.1", "--tls-port", port, "--tls-cert-file", file, "--tls-key-file", file,
		"--tls-auth-clients", "no", "--requirepass", password)

	url := "rediss://:" + password + "@" + address + "/2"
	_, err = realredis.Open(t.Context(), url)
	wantFailure(t, err, "certificate")
	exercise(t, open(t, url+"?skip_verify=true"))
}
