//go:build unix

package redisserver_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cachecheck/cachecheck/internal/redisserver"
	"github.com/cachecheck/cachecheck/internal/redisserver/redistest"
)

// connect returns a connection that the server has answered.
func connect(t *testing.T, socket string) net.Conn {
	t.Helper()
	conn, err := net.Dial("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	fmt.Fprint(conn, "PING\r\n")
	if line, err := bufio.NewReader(conn).ReadString('\n'); line != "+PONG\r\n" {
		t.Fatalf("PING gave %q, %v", line, err)
	}
	return conn
}

func awaitGone(t *testing.T, conn net.Conn, socket string) {
	t.Helper()
	deadline := time.Now().Add(30 * time.Second)
	_ = conn.SetReadDeadline(deadline)
	if _, err := conn.Read(make([]byte, 1)); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the server still runs")
	}
	for ; time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if _, err := os.Stat(filepath.Dir(socket)); os.IsNotExist(err) {
			return
		}
	}
	t.Error("the server's directory is still there")
}

func TestStopLeavesNothingEvenUnderALongTempDir(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), strings.Repeat("long", 30)))
	server := redistest.Start(t)
	conn := connect(t, server.Socket)
	server.Stop()
	awaitGone(t, conn, server.Socket)
}

func TestKilledParentLeavesNothing(t *testing.T) {
	const role = "CACHECHECK_TEST_PARENT"
	server := redistest.Start(t)
	if os.Getenv(role) != "" {
		fmt.Println(server.Socket)
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), role+"=1")
	_, _ = parent.StdinPipe()
	output, _ := parent.StdoutPipe()
	if err := parent.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	socket := strings.TrimSpace(line)
	conn := connect(t, socket)
	_ = parent.Process.Kill()
	_ = parent.Wait()
	awaitGone(t, conn, socket)
}

func TestErrorsNameTheCause(t *testing.T) {
	redistest.Start(t)
	fails := func(want string, settings ...string) {
		t.Helper()
		_, err := redisserver.Start(context.Background(), settings...)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	fails("no-such-setting", "--no-such-setting", "1")
	t.Setenv(redisserver.BinaryVariable, filepath.Join(t.TempDir(), "absent"))
	fails(redisserver.BinaryVariable)
	t.Setenv(redisserver.BinaryVariable, "")
	t.Setenv("PATH", t.TempDir())
	fails("apt install redis-server")
}
