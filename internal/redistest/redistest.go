// Package redistest runs real Redis processes for tests, on loopback ports.
// Each is stopped when its test ends.
package redistest

import (
	"context"
	"crypto/tls"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/turnguard/turnguard/internal/testenv"
)

// Security is what a server demands of its clients. The zero value is nothing.
type Security struct {
	Password string
	// CAFile is empty without TLS.
	CAFile string

	// KeyFile is the key of the certificate in CAFile, which ClientCert demands of clients too.
	KeyFile    string
	ClientCert bool

	tls *tls.Config
}

// Server is one process, which keeps nothing on disk.
type Server struct {
	Addr string
	// URL holds the password, if there is one.
	URL string
	// Client is for the test's own commands.
	Client *redis.Client

	t    testing.TB
	dir  string
	args []string
	cmd  *exec.Cmd
}

// Start runs a server with no password and no TLS. Each of config is a line of redis.conf.
func Start(t testing.TB, config ...string) *Server {
	t.Helper()
	return Security{}.Start(t, config...)
}

// Start runs a server that demands sec.
func (sec Security) Start(t testing.TB, config ...string) *Server {
	t.Helper()
	return sec.start(t, nil, config)
}

func (sec Security) start(t testing.TB, flags, config []string) *Server {
	t.Helper()
	program := testenv.Program(t, "redis-server")
	port := freePort(t)
	s := &Server{t: t, dir: t.TempDir(), Addr: net.JoinHostPort("127.0.0.1", port)}
	s.URL = sec.url(s.Addr, nil)
	s.Client = redis.NewClient(&redis.Options{
		Addr: s.Addr, Password: sec.Password, TLSConfig: sec.tls,
		Protocol: 2, DisableIdentity: true, MaxRetries: -1, DialerRetries: 1,
	})
	path := filepath.Join(s.dir, "redis.conf")
	lines := append(sec.config(port), config...)
	require.NoError(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	s.args = append([]string{program, path}, flags...)
	t.Cleanup(func() {
		s.Kill()
		_ = s.Client.Close()
	})
	s.Restart()
	return s
}

func (sec Security) config(port string) []string {
	lines := []string{"bind 127.0.0.1", "logfile redis.log"}
	if sec.Password != "" {
		lines = append(lines, "requirepass "+strconv.Quote(sec.Password))
	}
	if sec.CAFile == "" {
		return append(lines, "port "+port)
	}
	if !sec.ClientCert {
		lines = append(lines, "tls-auth-clients no")
	}
	return append(lines, "port 0", "tls-port "+port, "tls-replication yes", "tls-cluster yes",
		"tls-cert-file "+strconv.Quote(sec.CAFile), "tls-key-file "+strconv.Quote(sec.KeyFile),
		"tls-ca-cert-file "+strconv.Quote(sec.CAFile))
}

func (sec Security) url(addr string, query url.Values) string {
	u := url.URL{Scheme: "redis", Host: addr, RawQuery: query.Encode()}
	if sec.CAFile != "" {
		u.Scheme = "rediss"
	}
	if sec.Password != "" {
		u.User = url.UserPassword("", sec.Password)
	}
	return u.String()
}

// Restart starts the server again, empty, on the same port.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	_ = os.Remove(filepath.Join(s.dir, "dump.rdb")) // replication writes one
	s.cmd = exec.Command(s.args[0], s.args[1:]...)
	s.cmd.Dir = s.dir
	require.NoError(s.t, s.cmd.Start())
	s.await("answer", func(ctx context.Context) bool { return s.Client.Ping(ctx).Err() == nil })
}

// Kill ends the process with no warning.
func (s *Server) Kill() {
	if s.cmd != nil && s.cmd.Process != nil {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
	}
	s.cmd = nil
}

// Freeze stops the process, whose connections stay open and silent.
func (s *Server) Freeze() { require.NoError(s.t, s.cmd.Process.Signal(syscall.SIGSTOP)) }

// Thaw undoes Freeze.
func (s *Server) Thaw() { require.NoError(s.t, s.cmd.Process.Signal(syscall.SIGCONT)) }

// Set changes a setting of the running server.
func (s *Server) Set(name, value string) {
	s.t.Helper()
	require.NoError(s.t, s.Client.ConfigSet(context.Background(), name, value).Err())
}

// Commands returns how often each command was called, or refused, since the last call of Commands.
func (s *Server) Commands() map[string]int {
	s.t.Helper()
	ctx := context.Background()
	info, err := s.Client.InfoMap(ctx, "commandstats").Result()
	require.NoError(s.t, err)
	require.NoError(s.t, s.Client.ConfigResetStat(ctx).Err())
	calls := map[string]int{}
	for name, stats := range info["Commandstats"] {
		for stat := range strings.SplitSeq(stats, ",") {
			if key, value, _ := strings.Cut(stat, "="); key == "calls" || key == "rejected_calls" {
				n, _ := strconv.Atoi(value)
				calls[strings.TrimPrefix(name, "cmdstat_")] += n
			}
		}
	}
	delete(calls, "config|resetstat")
	return calls
}

func (s *Server) await(what string, done func(context.Context) bool) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	for !done(ctx) {
		if ctx.Err() != nil {
			log, _ := os.ReadFile(filepath.Join(s.dir, "redis.log"))
			s.t.Fatalf("Redis at %s did not %s:\n%s", s.Addr, what, log)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// freePort picks one below those that the system gives to outgoing connections, one of which
// could otherwise take it before the server has started, or while it restarts.
func freePort(t testing.TB) string {
	for range 100 {
		port := strconv.Itoa(12_000 + rand.IntN(20_000))
		if l, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil {
			require.NoError(t, l.Close())
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}
