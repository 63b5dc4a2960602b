//go:build linux

package runtimes

import (
	"bytes"
	"context"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// patience is how long one message may take, on a busy machine.
const patience = 6 * time.Minute

const apiKey = "sk-made-up"

// machine is where one runtime is installed: a home that starts empty, and the servers that it can reach.
type machine struct {
	*runtime
	t    *testing.T
	home string
	// testdata holds the installed packages.
	testdata string
	// entry is the runtime's base URL. Each scene puts its own turnguard behind it.
	entry *tap
	// web and secureWeb are the URLs of the pages and the MCP server.
	web, secureWeb string
	env            []string
	send           sender
}

// sender gives the runtime one message from its user, in the scene's conversation.
type sender func(s *scene, prompt string) seen

// seen is what a user got back for one message.
type seen struct {
	text  string
	files []string
}

func newMachine(t *testing.T, rt *runtime) *machine {
	testdata, err := filepath.Abs("testdata")
	require.NoError(t, err)
	web, secureWeb := httptest.NewServer(newWeb()), httptest.NewTLSServer(newWeb())
	t.Cleanup(web.Close)
	t.Cleanup(secureWeb.Close)
	m := &machine{
		runtime: rt, t: t, home: t.TempDir(), testdata: testdata,
		entry: newTap(t), web: web.URL, secureWeb: secureWeb.URL,
	}
	m.write("web.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secureWeb.Certificate().Raw})))
	// Node 24 can deadlock as it exits, if a thread is compiling just then (nodejs/node#54918).
	m.write("bin/node", "#!/bin/sh\nexec '"+m.installed(".bin/node")+
		`' --no-concurrent-recompilation --no-concurrent-sparkplug "$@"`)
	require.NoError(t, os.Chmod(m.node(), 0o700))
	m.env = []string{
		"HOME=" + m.home,
		"TMPDIR=" + t.TempDir(),
		"PATH=" + filepath.Dir(m.node()) + ":" + m.installed(".bin") + ":/usr/bin:/bin",
		"SHELL=/bin/bash",
		"LANG=C.UTF-8",
		"NO_COLOR=1",
		"DO_NOT_TRACK=1",
		"NODE_EXTRA_CA_CERTS=" + filepath.Join(m.home, "web.pem"),
		"NODE_COMPILE_CACHE=" + m.installed(".cache/node"),
	}
	m.send = rt.start(m)
	return m
}

func (m *machine) node() string { return filepath.Join(m.home, "bin/node") }

// installed is the path of a file in node_modules.
func (m *machine) installed(name string) string {
	return filepath.Join(m.testdata, "node_modules", name)
}

func (m *machine) setenv(variables ...string) { m.env = append(m.env, variables...) }

// write puts a file in the home directory. $PROXY, $WEB and $KEY in it are filled in.
func (m *machine) write(name, text string) {
	text = strings.NewReplacer("$PROXY", m.entry.url, "$WEB", m.web, "$KEY", apiKey).Replace(text)
	writeFile(m.t, filepath.Join(m.home, name), text)
}

func writeFile(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// command is a program with the machine's environment. When ctx ends, so do it and its children.
func (m *machine) command(ctx context.Context, dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, append([]string{"PWD=" + dir}, m.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// commandLine is a sender that starts program for each message, and shows its standard output.
// The prompt is the last argument, and comes after resume in all but a conversation's first message.
func (m *machine) commandLine(program string, first, resume []string) sender {
	return func(s *scene, prompt string) seen {
		args := first
		if s.messages > 0 {
			args = resume
		}
		return seen{text: s.run(program, append(args[:len(args):len(args)], prompt)...)}
	}
}

// record is a buffer that one goroutine may read while another writes.
type record struct {
	mu    sync.Mutex
	bytes bytes.Buffer
}

func (r *record) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bytes.Write(p)
}

func (r *record) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bytes.String()
}
